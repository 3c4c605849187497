import type { IHqResult } from '../contracts/commands.ts';
import type { ILoopbackGateway } from '../gateway/loopback.ts';
import { ignore } from '../platform/async.ts';
import type { IAgentHq } from '../runtime/create.ts';

/** The gateway of a `serve`. It is loaded and started when it is first asked for. */
export class HttpHost {
  #gateway: Promise<ILoopbackGateway> | undefined;

  async open(hq: IAgentHq, port: number | undefined): Promise<IHqResult<'http-open'>> {
    this.#gateway ??= import('../gateway/loopback.ts')
      .then(({ openLoopbackGateway }) => openLoopbackGateway(hq, port))
      .catch((error: unknown): never => {
        this.#gateway = undefined;
        throw error;
      });
    return (await this.#gateway).describe(port);
  }

  async close(): Promise<void> {
    await (await this.#gateway?.catch(ignore))?.close();
  }
}
