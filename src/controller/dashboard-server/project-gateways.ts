// Gives each project a gateway of its own, whose requests go to that project's socket.

import { readFileSync } from 'node:fs';
import { AwakeTimer, onAbort } from '../../shared/base/async.ts';
import type { IEnvironment } from '../../shared/node/environment.ts';
import { unlessMissing } from '../../shared/node/files.ts';
import { createLink } from '../client/link.ts';
import {
  locateProject,
  notAnswering,
  processStateOf,
  readProjectInbox,
  requesterOf,
} from '../client/projects/index.ts';
import type { IHqRequest, IHqResponse, IRequester } from '../contracts/commands.ts';
import type { IProject } from '../contracts/inbox/projects.ts';
import { LOCAL_OPERATOR } from '../contracts/operators.ts';
import { createHqGateway } from '../gateway/gateway.ts';
import { unauthenticated } from '../gateway/replies.ts';
import { bearsToken } from '../gateway/sign-in.ts';
import { statePaths } from '../system/state-root.ts';
import type { IEntrance } from './door.ts';

/** How long a page's request may take before its controller is asked whether it is alive. */
const PATIENCE_MS = 500;

type IHandler = (request: Request) => Promise<Response>;

/**
 * A page's requester. It starts no controller, which would undo a `stop`. It gives up on a frozen one, since a browser has only
 * six connections for all projects together. The page sends the request again, under the same ID.
 */
function pageRequester(project: IProject): IRequester {
  const send = async (request: IHqRequest, signal?: AbortSignal): Promise<IHqResponse> => {
    if (processStateOf(project) === 'not-answering') throw notAnswering(project);
    const over = new AbortController();
    const stopWatching = onAbort(signal, () => over.abort());
    let isPending = true;
    const check = async (): Promise<void> => {
      if ((await readProjectInbox(project)).state === 'not-answering' && isPending) over.abort();
      else if (isPending) timer = new AwakeTimer(4 * PATIENCE_MS, check);
    };
    let timer = new AwakeTimer(PATIENCE_MS, check);
    try {
      return await requesterOf(project)(request, over.signal);
    } finally {
      isPending = false;
      timer.clear();
      if (request.kind !== 'subscribe') stopWatching();
    }
  };
  return send as IRequester;
}

export function hasTokenOf(request: Request, { stateRoot }: IProject): boolean {
  return bearsToken(request, unlessMissing(() => readFileSync(statePaths(stateRoot).httpToken, 'utf8').trim()) ?? '');
}

export class ProjectGateways {
  readonly #env: IEnvironment;
  readonly #handlers = new Map<string, IHandler>();

  constructor(env: IEnvironment) {
    this.#env = env;
  }

  /** The gateway under `/p/ID`, for pages. */
  forPages(project: IProject, { origins, identify }: IEntrance): IHandler {
    return this.#cached(`page ${origins[0]} ${project.id}`, () =>
      createHqGateway({
        hq: { request: pageRequester(project) },
        origins,
        basePath: `/p/${project.id}`,
        authenticate: (request) => (identify(request) === undefined ? null : LOCAL_OPERATOR),
      }),
    );
  }

  /** The gateway at the root, for a program that has this project's token. With no project, it serves what needs no token. */
  forPrograms(project: IProject | undefined, { origins }: IEntrance): IHandler {
    const options = { withholdsEnvironment: true, onWarning: (): void => undefined };
    const connect = (): IRequester =>
      project ? createLink(locateProject(project, this.#env), options) : () => Promise.reject(unauthenticated());
    return this.#cached(`program ${origins[0]} ${project?.id}`, () =>
      createHqGateway({
        hq: { request: connect() },
        origins,
        authenticate: (sent) => (project && hasTokenOf(sent, project) ? LOCAL_OPERATOR : null),
      }),
    );
  }

  #cached(key: string, create: () => IHandler): IHandler {
    const handler = this.#handlers.get(key) ?? create();
    this.#handlers.set(key, handler);
    return handler;
  }
}
