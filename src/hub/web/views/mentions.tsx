import type { VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { href } from '../../../shared/ui/route.ts';
import { Empty, Loaded, Page } from '../../../shared/ui/states.tsx';
import type { IHubProject } from '../../contracts/index.ts';
import { t, timeOf } from '../state/language.ts';
import { useRead } from '../state/queries.ts';
import { markMentionSeen } from '../state/unread.ts';

export function Mentions({ project: { id: project_id } }: { project: IHubProject }): VNode {
  const [before_event_id, setBefore] = useState<string>();
  const page = useRead('listMentions', { project_id, before_event_id });
  const older = page.value?.next_before_id;
  const newest = before_event_id ? undefined : page.value?.mentions[0]?.id;
  useEffect(() => {
    if (newest) markMentionSeen(project_id, newest);
  }, [newest]);
  return (
    <Page title={t('Mentions')}>
      <Loaded query={page} what={t('Loading')}>
        {(found) =>
          found?.mentions.length ? (
            <ul class="list">
              {found.mentions.map(
                ({ id, session_id, sequence, session_title, actor_display_name, excerpt, created_at }) => (
                  <li key={id}>
                    <a href={href('p', project_id, 's', session_id, String(sequence))}>
                      <span class="facts">
                        <b>{actor_display_name}</b> · {session_title} · {timeOf(created_at)}
                      </span>
                      {excerpt}
                    </a>
                  </li>
                ),
              )}
            </ul>
          ) : (
            <Empty icon="bell" title={t('Nobody has mentioned you')} />
          )
        }
      </Loaded>
      <div class="buttons">
        {before_event_id && (
          <button type="button" onClick={() => setBefore(undefined)}>
            {t('Newest')}
          </button>
        )}
        {older && (
          <button type="button" onClick={() => setBefore(older)}>
            {t('Show earlier')}
          </button>
        )}
      </div>
    </Page>
  );
}
