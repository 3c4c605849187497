import { serveBridge } from '../../../controller/client/agent-bridge.ts';

export async function agentBridge(): Promise<undefined> {
  await serveBridge(process.env);
}
