import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import type { IProviderCapabilities } from '../../contracts/threads/providers.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { baseName } from '../parts/format.ts';
import { connection, read } from '../state/connection.ts';
import type { Draft } from './draft.ts';
import { ModelPickers, SkillPicker } from './pickers.tsx';
import { upload } from './upload.ts';

interface IComposerProps {
  thread: IManagedThread;
  draft: Draft;
  capabilities: IProviderCapabilities | undefined;
}

async function send({ id: threadId }: IManagedThread, draft: Draft): Promise<void> {
  const sent = draft.content;
  const { id, text, skill, files, model, effort } = sent;
  const content = skill ? { skill, arguments: text } : text;
  await (await connection.hq.threads.get(threadId)).send(content, {
    id,
    files,
    // Do not wait for the turn, which would open a second subscription beside the page's own. A browser allows only six
    // connections to a server.
    timeoutMs: 0,
    model: model || undefined,
    effort: effort || undefined,
  }).accepted;
  draft.removeSent(sent);
}

async function steer({ id: threadId, activeTurnId }: IManagedThread, draft: Draft): Promise<void> {
  const sent = draft.content;
  const { id, text } = sent;
  await read({
    kind: 'action',
    action: { id, command: { kind: 'steer', threadId, turnId: activeTurnId ?? '', text } },
  });
  const { failure } = await read({ kind: 'action-wait', actionId: id, until: 'settled' });
  if (!failure) return draft.removeSent(sent);
  // The action's ID has been used, so the draft needs a new one. Its text is kept for another try.
  draft.change({});
  throw new Error(failure.message);
}

function Removable({ label, onRemove }: { label: string; onRemove(): void }): VNode {
  return (
    <span class="chip">
      {label}
      <button type="button" class="quiet" aria-label={`Remove ${label}`} onClick={onRemove}>
        <Icon name="close" />
      </button>
    </span>
  );
}

/** The editor at the bottom of a thread, which sends, queues or steers. */
export function Composer({ thread, draft, capabilities }: IComposerProps): VNode {
  const sending = useWork();
  const stopping = useWork();
  const attaching = useWork();
  const [isPickingSkill, setPickingSkill] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  const filePicker = useRef<HTMLInputElement>(null);
  const offers = (kind: string): boolean => capabilities?.operations[kind]?.state === 'supported';
  const isWorking = thread.state === 'running' || thread.state === 'waiting';
  const isReady = (): boolean => (draft.content.text.trim() !== '' || draft.content.skill !== '') && !attaching.isBusy;
  const canSteer =
    isWorking &&
    thread.activeTurnId !== null &&
    offers('steer') &&
    !draft.content.skill &&
    draft.content.files.length === 0;
  useEffect(() => {
    if (matchMedia('(pointer: fine)').matches) box.current?.focus();
  }, []);

  const submit = (how: typeof send): void => {
    if (isReady()) sending.run(() => how(thread, draft));
  };
  const attach = (files: File[]): void =>
    attaching.run(async (): Promise<void> => {
      for (const file of files) {
        const path = await upload(file);
        draft.change({ files: [...draft.content.files, path] });
      }
    });
  const onFiles = (event: Event, transfer: DataTransfer | null): void => {
    if (!transfer?.files.length) return;
    event.preventDefault();
    attach([...transfer.files]);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    submit((event.ctrlKey || event.metaKey) && canSteer ? steer : send);
  };
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    submit(send);
  };
  const pickSkill = (skill: string): void => {
    draft.change({ skill });
    setPickingSkill(false);
    box.current?.focus();
  };

  return (
    <form
      class="composer"
      aria-label="Composer"
      onSubmit={onSubmit}
      onDragOver={(event) => event.preventDefault()}
      onDrop={(event) => onFiles(event, event.dataTransfer)}
    >
      <Problem message={sending.error ?? stopping.error ?? attaching.error} />
      {isPickingSkill && <SkillPicker threadId={thread.id} onPick={pickSkill} />}
      <div class="chips">
        {draft.content.skill && (
          <Removable label={`Skill: ${draft.content.skill}`} onRemove={() => draft.change({ skill: '' })} />
        )}
        {draft.content.files.map((path) => (
          <Removable
            key={path}
            label={baseName(path)}
            onRemove={() => draft.change({ files: draft.content.files.filter((each) => each !== path) })}
          />
        ))}
        {attaching.isBusy && <span class="chip">Uploading…</span>}
      </div>
      <textarea
        ref={box}
        aria-label="Message"
        placeholder={
          isWorking ? `Queue a message${canSteer ? ', or steer this turn' : ''}` : `Message ${thread.provider}`
        }
        value={draft.content.text}
        onInput={({ currentTarget }) => draft.change({ text: currentTarget.value })}
        onKeyDown={onKeyDown}
        onPaste={(event) => onFiles(event, event.clipboardData)}
      />
      <div class="buttons">
        <input
          ref={filePicker}
          type="file"
          multiple
          hidden
          onChange={({ currentTarget }) => {
            attach([...(currentTarget.files ?? [])]);
            currentTarget.value = '';
          }}
        />
        <button
          type="button"
          class="quiet"
          aria-label="Attach files"
          title="Attach files"
          onClick={() => filePicker.current?.click()}
        >
          <Icon name="clip" />
        </button>
        {offers('skills') && (
          <button
            type="button"
            class="quiet"
            aria-label="Use a skill"
            title="Use a skill"
            aria-expanded={isPickingSkill}
            onClick={() => setPickingSkill(!isPickingSkill)}
          >
            <Icon name="spark" />
          </button>
        )}
        {offers('models') && <ModelPickers thread={thread} draft={draft} />}
        <span class="grow" />
        {isWorking && (
          <Action work={stopping} act={async () => (await connection.hq.threads.get(thread.id)).interrupt()}>
            <Icon name="stop" /> Stop
          </Action>
        )}
        {canSteer && (
          <button
            type="button"
            title="Ctrl+Enter"
            aria-disabled={!isReady() || sending.isBusy}
            onClick={() => submit(steer)}
          >
            Steer
          </button>
        )}
        <button type="submit" class="primary" title="Enter" aria-disabled={!isReady() || sending.isBusy}>
          {isWorking ? 'Queue' : 'Send'}
        </button>
      </div>
    </form>
  );
}
