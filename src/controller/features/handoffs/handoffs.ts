import { z } from 'zod';
import { invalidRequest } from '../../../shared/base/errors.ts';
import {
  type IBriefs,
  type ICore,
  type IFeature,
  type IThreadRecord,
  type IToolSet,
  workingDirectoryOf,
} from '../../core/index.ts';
import type { History } from '../history/index.ts';
import type { Worktrees } from '../worktrees/index.ts';
import { writeBrief, writeForkNote } from './brief.ts';

const TOOL = 'hq_earlier_conversation';
/** The characters of text in one page of the tool's result. */
const PAGE_CHARACTERS = 16_000;
const ITEM_CHARACTERS = 1000;

const ArgumentsSchema = z.object({
  cursor: z.string().max(4096).optional().describe('The nextCursor of the previous page'),
  textLimit: z
    .int()
    .min(100)
    .max(PAGE_CHARACTERS)
    .optional()
    .describe(`Cut each item to this length, ${ITEM_CHARACTERS} unless set`),
});

type IHandoffServices = ICore & { history: History; worktrees: Worktrees };

/** The brief and the tool of a thread that took work over, as a feature of the controller. */
export class Handoffs implements IFeature, IBriefs {
  readonly handlers = {};
  readonly tools: IToolSet = {
    all: {
      [TOOL]: {
        description:
          'Reads the conversation of the agents that had this work before you, oldest first, with their commands and tool calls.',
        fields: ArgumentsSchema.shape,
        run: (args, { threadId }) => this.#readEarlier(threadId, ArgumentsSchema.parse(args)),
      },
    },
    usableBy: async (threadId) => ((await this.#predecessorsOf(threadId)).length > 0 ? [TOOL] : []),
  };
  readonly #services: IHandoffServices;

  constructor(services: IHandoffServices) {
    this.#services = services;
  }

  async briefFor(threadId: string): Promise<string> {
    const { store, history, worktrees, threadEnvironments, log } = this.#services;
    const [thread, previous] = await store.call('withPredecessors', threadId);
    const { forkedFromThreadId, internal } = thread as IThreadRecord;
    if (!previous) {
      const source = await store.call('readThread', forkedFromThreadId ?? '');
      return writeForkNote(workingDirectoryOf(source), workingDirectoryOf(thread as IThreadRecord));
    }
    const unreadable = (error: unknown): null => {
      log(`The diff for the brief of thread ${threadId} could not be read`, error);
      return null;
    };
    const [conversation, diff] = await threadEnvironments.asThread(threadId, () =>
      Promise.all([
        history.readConversation(previous.id),
        thread?.worktree || thread?.hasCheckpoints
          ? worktrees.handlers['turn-diff']({ kind: 'turn-diff', threadId }).catch(unreadable)
          : null,
      ]),
    );
    const howToRead = internal.hasAgentTools
      ? `The tool ${TOOL} reads all of it.`
      : `The command "jg-agent-hq show ${previous.id}" prints all of it.`;
    return writeBrief({ conversation, diff, howToRead });
  }

  /** The threads that had the work before this one, oldest first. */
  async #predecessorsOf(threadId: string): Promise<IThreadRecord[]> {
    return (await this.#services.store.call('withPredecessors', threadId)).slice(1).reverse();
  }

  /** A cursor is the position of a thread among the predecessors, a colon, and the cursor in that thread's history. */
  async #readEarlier(
    threadId: string,
    { cursor = '0:', textLimit = ITEM_CHARACTERS }: z.infer<typeof ArgumentsSchema>,
  ): Promise<object> {
    const threads = await this.#predecessorsOf(threadId);
    const [, position, inner] = /^(\d+):(.*)$/s.exec(cursor) ?? [];
    const index = Number(position);
    const thread = threads[index];
    if (!thread)
      throw invalidRequest(threads.length > 0 ? 'That is no cursor of this tool.' : 'No work was handed to you.');
    const limit = Math.min(32, Math.floor(PAGE_CHARACTERS / textLimit));
    const query = { kinds: undefined, isOldestFirst: true, textLimit, limit, cursor: inner || undefined };
    const { data, nextCursor } = await this.#services.history.readItems(thread, query);
    const following = index + 1 < threads.length ? `${index + 1}:` : null;
    return {
      provider: thread.provider,
      data: data.map(({ kind, text, isTruncated, outcome }) => ({ kind, text, isTruncated, outcome })),
      nextCursor: nextCursor === null ? following : `${index}:${nextCursor}`,
    };
  }
}
