import { randomUUID } from 'node:crypto';
import { sha256 } from '../../../../shared/node/hash.ts';
import type { IApprovalPresentation, IFileChange, IShownPresentation } from '../../../contracts/threads/approvals.ts';
import { headingOf } from '../../../contracts/threads/file-changes.ts';
import type { IProviderPrompt } from '../../../providers/port.ts';
import { FileChanges } from './file-changes.ts';
import { landingOf, readFileState } from './file-state.ts';

function describeChange(change: IFileChange): string {
  return [headingOf(change), ...change.notes, change.diff].join('\n');
}

/**
 * What a person is shown of one pending request. It is computed afresh from the files that the request would change.
 */
export class ShownRequest {
  readonly #asked: IApprovalPresentation;
  /** Whether the request only changes files. A tool that also does something else keeps its own title. */
  readonly #isOnlyFiles: boolean;
  readonly #files: FileChanges | undefined;
  readonly #detailPath: string | undefined;
  /**
   * A random value that is hashed in place of the request's fixed text to make the request's digest. The ledger stores
   * that digest, which must reveal nothing of the text.
   */
  readonly #secret = randomUUID();
  #shown: IShownPresentation | undefined;

  constructor(
    {
      kind,
      presentation,
      edits = [],
      detailPath,
    }: Pick<IProviderPrompt, 'kind' | 'presentation' | 'edits' | 'detailPath'>,
    workspaceRoot: string,
  ) {
    this.#asked = presentation;
    this.#detailPath = detailPath;
    this.#isOnlyFiles = kind === 'file';
    this.#files = edits.length > 0 ? new FileChanges(workspaceRoot, edits) : undefined;
    // This first read of the files records them as they were when the agent proposed its edit.
    this.#files?.look();
  }

  /** The request as it stands now. Its `digest` changes only when what the request would do does. */
  now(): IShownPresentation {
    const look = this.#files?.look();
    const source = this.#detailPath === undefined ? undefined : readFileState(landingOf(this.#detailPath));
    const digest = sha256(`${this.#secret} ${look?.identity} ${source?.identity}`).slice(0, 32);
    if (this.#shown?.digest === digest) return this.#shown;
    const changes = look?.describe();
    this.#shown = {
      ...this.#asked,
      ...(source?.kind === 'text' && { detail: source.text }),
      ...(source?.kind === 'other' && { detail: `${this.#detailPath} cannot be shown. It is ${source.description}.` }),
      ...(changes && { changes, detail: changes.map(describeChange).join('\n') }),
      ...(changes && this.#isOnlyFiles && { title: changes.map(headingOf).join(', ') }),
      digest,
    };
    return this.#shown;
  }
}
