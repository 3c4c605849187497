import type { IHqResult } from '../../../controller/contracts/commands.ts';
import type { ILoopbackGateway } from '../../../controller/entries/gateway.ts';
import type { IAgentHq } from '../../../controller/entries/serve.ts';
import { ignore } from '../../../shared/base/async.ts';

/** Owns the HTTP gateway of `serve`. The gateway is loaded and started only when it is first asked for. */
export class HttpHost {
  #gateway: Promise<ILoopbackGateway> | undefined;

  async open(hq: IAgentHq, port: number | undefined): Promise<IHqResult<'http-open'>> {
    this.#gateway ??= import('../../../controller/entries/gateway.ts')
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
