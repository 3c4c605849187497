import type { IHqResult } from '../controller/contracts/commands.ts';
import type { ILoopbackGateway } from '../controller/gateway/loopback.ts';
import type { IAgentHq } from '../controller/runtime/agent-hq.ts';
import { ignore } from '../shared/base/async.ts';

/** The gateway of a `serve`. It is loaded and started when it is first asked for. */
export class HttpHost {
  #gateway: Promise<ILoopbackGateway> | undefined;

  async open(hq: IAgentHq, port: number | undefined): Promise<IHqResult<'http-open'>> {
    this.#gateway ??= import('../controller/gateway/loopback.ts')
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
