import type { VNode } from 'preact';
import { useQuery } from '../../../shared/ui/query.ts';
import { href } from '../../../shared/ui/route.ts';
import type { IHubSession } from '../../contracts/index.ts';
import { api } from '../state/api.ts';
import type { Transcript } from '../state/transcript.ts';
import { deletionNote, speakerOf } from './bylines.ts';

const EXCERPT_CHARACTERS = 200;

/** An excerpt of a quoted message. A quote stores only an ID, so deleting the message blanks the quote too. */
export function Quote({
  session: { id: session_id, project_id },
  event_id,
  transcript,
  revision,
}: {
  session: IHubSession;
  event_id: string;
  transcript: Transcript;
  revision: number;
}): VNode {
  const known = transcript.find(event_id);
  const fetched = useQuery(
    `${event_id} ${revision}`,
    async () => known ?? (await api('readEvent', { session_id, event_id })).event,
  );
  const event = known ?? fetched.value;
  return (
    <blockquote class="excerpt grow">
      {event && (
        <a href={href('p', project_id, 's', session_id, String(event.sequence))}>
          <b>{speakerOf(event)}</b>
        </a>
      )}{' '}
      {event?.deleted ? deletionNote(event) : (event?.payload.content?.slice(0, EXCERPT_CHARACTERS) ?? '…')}
    </blockquote>
  );
}
