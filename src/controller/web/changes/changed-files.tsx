import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { revealed, revealedLine } from '../../../shared/base/revealed.ts';
import { LineCounts } from '../../../shared/ui/code.tsx';
import { Icon } from '../../../shared/ui/icon.tsx';
import type { IChangedFile, ICommitSummary, IComparison } from '../../contracts/worktrees/worktrees.ts';
import { LineDiff } from './line-diff.tsx';

/** With more files than this, the diffs start collapsed. */
const MAX_OPEN_FILES = 12;

function ChangedFile({ file, startsOpen }: { file: IChangedFile; startsOpen: boolean }): VNode {
  const { path, oldPath, status, diff, isBinary, added, removed } = file;
  const [isOpen, setIsOpen] = useState(startsOpen);
  const hunksAt = diff?.indexOf('\n@@') ?? -1;
  const modes = diff?.match(/^old mode (\d+)\nnew mode (\d+)$/m);
  return (
    <details class="call" open={isOpen} onToggle={({ currentTarget }) => setIsOpen(currentTarget.open)}>
      <summary>
        <Icon name="chevron" />
        <code>{revealedLine(oldPath ? `${oldPath} → ${path}` : path)}</code>
        {status !== 'modified' && (
          <span class={status === 'deleted' ? 'badge bad' : 'badge'}>{status === 'added' ? 'new' : status}</span>
        )}
        {modes && <span class="badge">{modes[2] === '100755' ? 'now executable' : 'no longer executable'}</span>}
        {isBinary ? <span class="badge">binary</span> : <LineCounts added={added} removed={removed} />}
      </summary>
      {isOpen && diff && hunksAt !== -1 && (
        <LineDiff path={path} hunks={revealed(diff.slice(hunksAt + 1).replaceAll('\r\n', '\n'))} />
      )}
      {isOpen && diff === null && <p class="muted">Its patch is left out for size.</p>}
    </details>
  );
}

/** Lists the files of a comparison, each with its diff unless that was too large. */
export function ChangedFiles({ comparison }: { comparison: IComparison }): VNode {
  const { files, isTruncated, gitDirectory, fromTree, toTree } = comparison;
  return (
    <>
      {files.map((file) => (
        <ChangedFile key={file.path} file={file} startsOpen={files.length <= MAX_OPEN_FILES} />
      ))}
      {isTruncated && (
        <p class="muted">
          Some of it is left out for size. This shows all:{' '}
          <code>{`git --git-dir "${gitDirectory}" diff ${fromTree} ${toTree}`}</code>
        </p>
      )}
    </>
  );
}

export function NamedList({ title, names }: { title: string; names: string[] }): VNode | null {
  if (names.length === 0) return null;
  return (
    <div class="card stack tight">
      <strong>{title}</strong>
      {names.map((name) => (
        <code key={name}>{revealedLine(name)}</code>
      ))}
    </div>
  );
}

export function Commits({ title, commits }: { title: string; commits: ICommitSummary[] }): VNode | null {
  return (
    <NamedList
      title={title}
      names={commits.map(({ id, subject, author }) => `${id.slice(0, 8)} ${subject} (${author})`)}
    />
  );
}
