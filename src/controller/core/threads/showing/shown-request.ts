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

/** What a person is shown of one pending request. That follows the files which the request would change. */
export class ShownRequest {
  readonly #asked: IApprovalPresentation;
  /** A tool that also changes files keeps its own title. */
  readonly #isOnlyFiles: boolean;
  readonly #files: FileChanges | undefined;
  readonly #detailPath: string | undefined;
  /** A request itself never changes, so this stands for it. The ledger keeps a digest, which so tells nothing of its text. */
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
    // The first look tells what the agent's edit was made for.
    this.#files?.look();
  }

  /** The request as it stands. Its `digest` is the same for as long as what it would do is. */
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
