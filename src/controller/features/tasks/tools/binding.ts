import { z } from 'zod';
import { parseInput } from '../../../../shared/base/parse.ts';
import { IdSchema } from '../../../contracts/primitives.ts';
import type { ICollaborationCommand } from '../../../contracts/tasks/commands.ts';
import { CollaborationCommandSchema } from '../../../contracts/tasks/commands.ts';
import type { IActor } from '../../../contracts/tasks/values.ts';
import type { IAgentTool, IToolCaller, IToolSet } from '../../../core/index.ts';
import type { ITaskServices } from '../services.ts';
import type { IToolScope } from '../store/tool-scope.ts';
import { TOOLS } from './definitions.ts';
import type { ITool, IToolContext } from './tool.ts';

type IRun = (actor: IActor, command: ICollaborationCommand) => Promise<unknown>;

const ChosenTaskSchema = z.object({ taskId: IdSchema.optional() });

/** The task tools in the form that the core runs. Each call becomes commands of the calling agent. */
export function bindTools(services: ITaskServices, runCommand: IRun): IToolSet {
  const bind = (tool: ITool): IAgentTool => ({
    ...tool,
    run: (args: Record<string, unknown>, { threadId: agentId, id }: IToolCaller): Promise<unknown> => {
      const { taskId } = parseInput(ChosenTaskSchema, args, 'arguments');
      const run = (kind: string, fields: object): Promise<unknown> =>
        runCommand(
          { kind: 'agent', agentId },
          parseInput(CollaborationCommandSchema, { ...fields, kind }, 'arguments'),
        );
      const scope = (): Promise<IToolScope> => services.store.call('readToolScope', { agentId, taskId });
      return tool.run(args, { services, agentId, id, scope, run: run as IToolContext['run'] });
    },
  });
  return {
    all: Object.fromEntries(Object.entries(TOOLS).map(([name, tool]) => [name, bind(tool)])),
    usableBy: async (threadId: string): Promise<string[]> =>
      (await services.store.call('isInAnyTask', threadId)) ? Object.keys(TOOLS) : ['hq_identity'],
  };
}
