import { ignore, onAbort } from '../../shared/base/async.ts';
import type { IHqResponse } from '../contracts/commands.ts';
import type { EventBus } from '../core/index.ts';
import { type IRouter, isPassive } from './router.ts';

/** Calls `exit` after a stretch with no request, no subscriber, no event and no work. */
export class IdleExit {
  readonly #timer: NodeJS.Timeout;
  #clients = 0;
  /** Rises with each request or event, so that one which comes while the store is being asked about work is noticed. */
  #activity = 0;
  #isStopped = false;

  constructor(idleMs: number, bus: EventBus, hasWork: () => Promise<boolean>, exit: () => void) {
    const check = async (): Promise<void> => {
      const activity = this.#activity;
      if (this.#clients > 0 || (await hasWork()) || activity !== this.#activity) this.#touch();
      else exit();
    };
    this.#timer = setTimeout(() => void check().catch(ignore), idleMs);
    bus.listen({
      event: (event): void => {
        const isOthersWork = event.type === 'session-state-changed' && event.ownership === 'external';
        if (event.sequence !== null && !isOthersWork) this.#touch();
      },
      closed: (): void => {
        this.#isStopped = true;
        clearTimeout(this.#timer);
      },
    });
  }

  /** Wraps a router so that its callers count as clients. A subscriber counts until its signal aborts. */
  watch(route: IRouter): IRouter {
    const leave = (): void => {
      this.#clients--;
      this.#touch();
    };
    return async (request: unknown, signal?: AbortSignal): Promise<IHqResponse> => {
      if (isPassive(request)) return route(request, signal);
      this.#clients++;
      this.#activity++;
      let response: IHqResponse | undefined;
      try {
        response = await route(request, signal);
        return response;
      } finally {
        if (signal && response?.kind === 'subscribe') onAbort(signal, leave);
        else leave();
      }
    };
  }

  #touch(): void {
    this.#activity++;
    if (!this.#isStopped) this.#timer.refresh();
  }
}
