import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { Dispatcher, ICore } from '../../core/index.ts';
import type { IPlanOperations } from './store/operations.ts';

/** The core's services, plus those that plans need. */
export interface IPlanServices extends ICore<IPlanOperations> {
  transact: Dispatcher['transact'];
  /** The folder of the lock that every write of a plan takes. */
  coordinationRoot: string;
  env: IEnvironment;
}
