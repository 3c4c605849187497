import type { VNode } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { Action } from '../../../shared/ui/action.tsx';
import { useWork } from '../../../shared/ui/hooks.ts';
import { Icon } from '../../../shared/ui/icon.tsx';
import { Problem } from '../../../shared/ui/states.tsx';
import type { IProviderCapabilities } from '../../contracts/threads/providers.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { baseName } from '../parts/format.ts';
import { useProject } from '../state/project.ts';
import type { Draft, IMessageContent } from './draft.ts';
import { ModelPickers, SkillPicker } from './pickers.tsx';

interface IComposerProps {
  thread: IManagedThread;
  draft: Draft;
  capabilities: IProviderCapabilities | undefined;
}

const HAS_KEYBOARD = matchMedia('(pointer: fine)');

function Outbox({ draft }: { draft: Draft }): VNode | null {
  const { outbox } = draft.content;
  if (outbox.length === 0) return null;
  return (
    <ul class="rows outbox" aria-label="Not confirmed yet">
      {outbox.map((message) => (
        <li key={message.id}>
          <span class="spinner" />
          <span class="excerpt">Sending: {message.text || message.skill}</span>
          <button type="button" class="quiet" onClick={() => draft.giveUp(message)}>
            Stop trying
          </button>
        </li>
      ))}
    </ul>
  );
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
  const project = useProject();
  const stopping = useWork();
  const [isPickingSkill, setPickingSkill] = useState(false);
  const box = useRef<HTMLTextAreaElement>(null);
  const filePicker = useRef<HTMLInputElement>(null);
  const offers = (kind: string): boolean => capabilities?.operations[kind]?.state === 'supported';
  const isWorking = thread.state === 'running' || thread.state === 'waiting';
  const isWritten = ({ text, skill, files }: IMessageContent): boolean =>
    text.trim() !== '' || skill !== '' || files.length > 0;
  const isUploading = draft.uploads.value.length > 0;
  const isReady = isWritten(draft.content) && !isUploading;
  const canSteer = isWorking && thread.activeTurnId !== null && offers('steer');
  useEffect(() => {
    if (HAS_KEYBOARD.matches) box.current?.focus();
  }, []);

  const submit = (steers: boolean): void => {
    const { skill, files } = draft.content;
    if (isUploading) draft.problems.value = ['A file is still being uploaded. Send this when it is there.'];
    else if (steers && (skill || files.length > 0))
      draft.problems.value = [
        `A running turn takes only text. Queue this, or remove the ${skill ? 'skill' : 'files'} to steer.`,
      ];
    else if (isWritten(draft.content)) draft.send(steers ? thread.activeTurnId : null);
  };
  const onFiles = (event: Event, transfer: DataTransfer | null): void => {
    if (!transfer?.files.length) return;
    event.preventDefault();
    draft.attach([...transfer.files]);
  };
  const onKeyDown = (event: KeyboardEvent): void => {
    const hasControl = event.ctrlKey || event.metaKey;
    // A phone's keyboard has no other way to start a line.
    if (event.key !== 'Enter' || event.shiftKey || event.isComposing || !(HAS_KEYBOARD.matches || hasControl)) return;
    event.preventDefault();
    submit(hasControl && canSteer);
  };
  const onSubmit = (event: SubmitEvent): void => {
    event.preventDefault();
    submit(false);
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
      <Outbox draft={draft} />
      <Problem message={draft.problems.value.join('\n')} />
      <Problem message={isWorking ? stopping.error : undefined} />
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
        {draft.uploads.value.map(({ file, stop }) => (
          <Removable key={stop} label={`Uploading ${file.name}`} onRemove={() => stop.abort()} />
        ))}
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
            draft.attach([...(currentTarget.files ?? [])]);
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
        <span class="buttons sending">
          {isWorking && (
            <Action work={stopping} act={async () => (await project.hq.threads.get(thread.id)).interrupt()}>
              <Icon name="stop" /> Stop
            </Action>
          )}
          {canSteer && (
            <button type="button" title="Ctrl+Enter" aria-disabled={!isReady} onClick={() => submit(true)}>
              Steer
            </button>
          )}
          <button type="submit" class="primary" title="Enter" aria-disabled={!isReady}>
            {isWorking ? 'Queue' : 'Send'}
          </button>
        </span>
      </div>
    </form>
  );
}
