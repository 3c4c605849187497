// These types reach the package's declarations, so they are apart from files.ts, whose own need Node's types.

import type { IHqSnapshotProgress } from '../../contracts/storage/storage.ts';

export interface IFileFacts {
  byteCount: number;
  sha256: string;
}

/** A file that the manifest lists, by its path relative to the snapshot. */
export interface IListedFile extends IFileFacts {
  path: string;
}

export type IReportProgress = (progress: IHqSnapshotProgress) => void;
