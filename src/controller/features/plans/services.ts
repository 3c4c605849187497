import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { ICore } from '../../core/feature.ts';
import type { Dispatcher } from '../../core/threads/dispatcher.ts';
import type { IPlanOperations } from './store/operations.ts';

/** The core, with what plans need besides. */
export interface IPlanServices extends ICore<IPlanOperations> {
  transact: Dispatcher['transact'];
  /** The folder of the metadata lock. */
  coordinationRoot: string;
  env: IEnvironment;
}
