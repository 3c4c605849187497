// A file's diff with line numbers, in one column or side by side, on whose lines a person can comment.

import { createContext, Fragment, type VNode } from 'preact';
import { useContext, useMemo } from 'preact/hooks';
import { revealedLine } from '../../../shared/base/revealed.ts';
import { WholeDiff } from '../../../shared/ui/code.tsx';
import { type Comments, type IComment, placeOf } from './comments.ts';
import { type IDiffLine, parseHunks, sideBySide } from './diff-rows.ts';

/** A longer diff is drawn as plain text, since a row for each line would make the page stutter. */
const MAX_ROWS = 3000;
const SIGNS = { added: '+', removed: '-', same: ' ', hunk: '' } as const;

/** Without a value, diffs are drawn as plain text. */
export const DiffOptions = createContext<{ comments: Comments; isSideBySide: boolean } | null>(null);

export function CommentField({ comment, comments }: { comment: IComment; comments: Comments }): VNode {
  const place = revealedLine(placeOf(comment));
  return (
    <div class="comment">
      <textarea
        aria-label={`Comment on ${place}`}
        rows={Math.min(8, comment.text.split('\n').length + 1)}
        value={comment.text}
        ref={(field) => void (comment.text === '' && document.activeElement?.tagName === 'BUTTON' && field?.focus())}
        onInput={({ currentTarget }) => comments.edit(comment.id, currentTarget.value)}
      />
      <button
        type="button"
        class="quiet"
        aria-label={`Delete the comment on ${place}`}
        onClick={() => comments.remove([comment.id])}
      >
        Delete
      </button>
    </div>
  );
}

function Cells({
  line,
  isOld,
  onComment,
}: {
  line: IDiffLine | null;
  isOld: boolean;
  onComment(line: IDiffLine): void;
}): VNode {
  if (!line) return <td colSpan={2} class="absent" />;
  const number = isOld ? line.oldNumber : line.number;
  return (
    <>
      <td class={`number ${line.kind}`}>
        <button
          type="button"
          aria-label={`Comment on ${isOld || line.side === 'old' ? 'old ' : ''}line ${number}`}
          onClick={() => onComment(line)}
        >
          {number}
        </button>
      </td>
      <td class={line.kind}>{SIGNS[line.kind] + line.text}</td>
    </>
  );
}

export function LineDiff({ path, hunks }: { path: string; hunks: string }): VNode {
  const options = useContext(DiffOptions);
  const lines = useMemo(() => parseHunks(hunks), [hunks]);
  if (!options || lines.length > MAX_ROWS) return <WholeDiff text={hunks} />;
  const { comments, isSideBySide } = options;
  const rows = isSideBySide ? sideBySide(lines) : lines.map((line) => [line]);
  const width = isSideBySide ? 4 : 2;
  const onComment = ({ side, number: line, text: code }: IDiffLine): void =>
    comments.add({ path, side, line, code, text: '' });
  const own = comments.content.list.filter((comment) => comment.path === path);
  return (
    <table class="line-diff" aria-label={`Changes to ${revealedLine(path)}`}>
      <colgroup>
        {Array.from({ length: width }, (_each, at) => (
          <col class={at % 2 === 0 ? 'number' : undefined} />
        ))}
      </colgroup>
      <tbody>
        {rows.map((row) => (
          <Fragment>
            <tr>
              {row[0]?.kind === 'hunk' ? (
                <td colSpan={width} class="hunk">
                  {row[0].text}
                </td>
              ) : (
                row.map((line, at) => <Cells line={line} isOld={isSideBySide && at === 0} onComment={onComment} />)
              )}
            </tr>
            {own
              .filter(({ side, line }) => row.some((each) => each?.side === side && each.number === line))
              .map((comment) => (
                <tr key={comment.id}>
                  <td colSpan={width}>
                    <CommentField comment={comment} comments={comments} />
                  </td>
                </tr>
              ))}
          </Fragment>
        ))}
      </tbody>
    </table>
  );
}
