// The handle that `createAgentHq` returns to a host, with which the host uses and stops its controller.

import type { IBrowserAction, IBrowserDispatcher, IBrowserReceipt } from '../contracts/browser-actions/browser.ts';
import type { IRequester } from '../contracts/commands.ts';
import type { IStorageDescriptor, IStorageMaintenanceOperation } from './maintenance.ts';

export interface IAgentHq extends AsyncDisposable {
  /** The canonical path of the state root. */
  readonly stateRoot: string;
  /** Settles when the controller has stopped, for whatever reason. It rejects when the stop was not clean. */
  readonly closed: Promise<void>;
  readonly request: IRequester;
  /** What a host needs in order to keep its own tables in the controller's database. */
  readonly storage: IStorageDescriptor;
  /** Runs `operation` while the controller stays out of the database. It is refused while an agent is at work. */
  withStorageMaintenance<Value>(operation: IStorageMaintenanceOperation<Value>): Promise<Value>;
  /**
   * Records what an operator whom you have authenticated asks for, and then calls `execute`, at most once for an ID.
   *
   * @example
   * await hq.performBrowserAction(request, user.id, ({ command }, { nativeActionId: id }) =>
   *   command.kind === 'native' && hq.request({ kind: 'action', action: { id, command: command.command } }));
   */
  performBrowserAction(
    request: IBrowserAction,
    operatorId: string,
    execute: IBrowserDispatcher,
  ): Promise<IBrowserReceipt>;
  /** Reads the receipt of a browser action. Null for an ID that is unknown, or is another operator's. */
  readBrowserAction(id: string, operatorId: string): Promise<IBrowserReceipt | null>;
  /** Interrupts running turns, ends every agent process and releases the state root. Safe to repeat. */
  close(): Promise<void>;
}
