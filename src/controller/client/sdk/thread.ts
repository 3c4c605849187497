import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import type { IConfiguration, ISkill, ISkillPreview } from '../../contracts/catalog/catalog.ts';
import type { IActionPlanContext, IExpectedPlan } from '../../contracts/plans/values.ts';
import type { IActionCommand } from '../../contracts/threads/actions.ts';
import type { IFileReference, IInput } from '../../contracts/threads/inputs.ts';
import { startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { IActionReceipt, IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { IRules, ISettingsChange } from '../../contracts/threads/settings.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { ITurnDiff, IUndoPreview } from '../../contracts/worktrees/worktrees.ts';
import { type IPendingApproval, pendingApprovals } from './approvals.ts';
import { type Channel, isUuid } from './channel.ts';
import { type IWithTypedSchema, toJsonSchema } from './output-schema.ts';
import { ThreadLink } from './thread-link.ts';
import { ThreadMcp } from './thread-mcp.ts';
import { type ITurnOptions, Turn } from './turn.ts';
import type { IWaitOptions } from './turn-wait.ts';

export interface ISendOptions<Output = unknown> extends ITurnOptions<Output> {
  /** A UUID of your own for the input. Sending again with it, from any process, runs nothing twice. */
  id?: string | undefined;
  /** Absolute, or relative to the thread's workspace. */
  files?: readonly (string | IFileReference)[] | undefined;
  /** For this turn and the later ones. */
  model?: string | undefined;
  /** For this turn and the later ones. */
  effort?: string | undefined;
  /** For this turn alone, on top of the thread's and the controller's. */
  rules?: IRules | undefined;
  /** Binds the thread to this authority, unless it has another. */
  plan?: IActionPlanContext | undefined;
  /** Runs only while the plan is at this revision. Null: only in a thread that is bound to none. */
  expectedPlan?: IExpectedPlan | null | undefined;
}

/** A skill, by its name or its ID. */
export interface ISkillInvocation {
  skill: string;
  arguments?: string | undefined;
}

/** A turn, by its receipt's `turnId` or by its input's ID. */
export interface ITurnChoice {
  turnId?: string | undefined;
  actionId?: string | undefined;
}

export interface IUndoOptions extends ITurnChoice {
  /** For files that changed during the turn and that the agent is not known to have written. Unless set, only `expectedDigest` lets them go. */
  unattributed?: 'undo' | 'keep' | undefined;
  /** The `digest` of the preview that a person saw. The undo is refused if it would do anything else. */
  expectedDigest?: string | undefined;
  /** A UUID of your own for the undo. */
  id?: string | undefined;
}

/** A handle on one thread. It holds no connection, stays good across restarts, and resumes a closed thread when it must. */
export class Thread {
  readonly id: string;
  readonly provider: string;
  readonly workspaceRoot: string;
  readonly mcp: ThreadMcp;
  readonly #channel: Channel;
  readonly #link: ThreadLink;
  #name: string;

  constructor(channel: Channel, record: IManagedThread) {
    this.#channel = channel;
    this.#link = new ThreadLink(channel, record.id);
    this.id = record.id;
    this.provider = record.provider;
    this.workspaceRoot = record.workspaceRoot;
    this.mcp = new ThreadMcp(this.#link);
    this.#name = record.name;
  }

  /** The name as this handle last saw it. */
  get name(): string {
    return this.#name;
  }

  /**
   * Queues text or a skill, in call order.
   *
   * @example
   * const outcome = await thread.send('Count the tests', { outputSchema: z.object({ count: z.int() }) }).result;
   * if (outcome.status === 'completed') console.log(outcome.structuredOutput.count);
   */
  send<Output = unknown>(
    content: string | ISkillInvocation,
    {
      id = crypto.randomUUID(),
      files: paths,
      model,
      effort,
      rules,
      plan,
      expectedPlan,
      ...options
    }: ISendOptions<Output> = {},
  ): Turn<Output> {
    if (!isUuid(id)) throw invalidRequest('id must be a UUID, such as crypto.randomUUID() gives.');
    const files = paths?.length ? paths.map((file) => (typeof file === 'string' ? { path: file } : file)) : undefined;
    const input: IInput =
      typeof content === 'object'
        ? { kind: 'skill', skillId: content?.skill, arguments: content?.arguments, files }
        : { kind: 'text', text: content, files };
    const outputSchema = options.outputSchema && toJsonSchema(options.outputSchema);
    const settings = (model ?? effort ?? outputSchema) === undefined ? undefined : { model, effort, outputSchema };
    const command = { kind: 'queue', threadId: this.id, input, settings, rules, expectedPlan } as const;
    return this.#turn(command, id.trim().toLowerCase(), options, plan);
  }

  /** Has the agent replace its context with a summary. The thread must be idle. */
  compact(options: IWaitOptions = {}): Turn {
    return this.#turn({ kind: 'thread-compact', threadId: this.id }, crypto.randomUUID(), options);
  }

  async read(): Promise<IManagedThread> {
    const record = await this.#link.read();
    this.#name = record.name;
    return record;
  }

  /** The receipt of the latest input or compaction, whether or not it has run. Null if the thread has had none. */
  async lastInput(): Promise<IReceiptSummary | null> {
    const receipts = this.#channel.rows((cursor) => this.#channel.read({ kind: 'actions', threadId: this.id, cursor }));
    for await (const receipt of receipts) if (startsTurn(receipt.commandKind)) return receipt;
    return null;
  }

  /** The plan scope that it is bound to. */
  plan(): Promise<IActionPlanContext | null> {
    return this.#channel.read({ kind: 'thread-plan', threadId: this.id });
  }

  /** The requests that wait for an answer, oldest first. */
  approvals(): Promise<IPendingApproval[]> {
    return pendingApprovals(this.#channel, this.id);
  }

  /** Adds text to whichever turn is running. The receipt's `controlState` is `accepted` until the model has read it. */
  async steer(text: string): Promise<IActionReceipt> {
    const { activeActionId, activeTurnId, name } = await this.read();
    const turnId =
      activeTurnId ??
      (activeActionId &&
        (await this.#channel.read({ kind: 'action-wait', actionId: activeActionId, until: 'delivered' })).turnId);
    if (!turnId) throw conflict(`No turn is running in thread ${name}, so there is nothing to steer.`);
    return this.#channel.perform({ kind: 'steer', threadId: this.id, turnId, text });
  }

  /** Stops whichever turn is running, and pauses the inputs queued behind it. */
  async interrupt(): Promise<void> {
    await this.#channel.perform({ kind: 'interrupt', threadId: this.id });
  }

  /** Lets paused inputs run. */
  async resumeQueue(): Promise<void> {
    await this.#link.act({ kind: 'queue-resume', threadId: this.id });
  }

  async rename(name: string): Promise<void> {
    await this.#channel.perform({ kind: 'thread-rename', threadId: this.id, name });
    await this.read();
  }

  /** Replaces the thread's rules. They apply to requests from now on. */
  async setRules(rules: IRules): Promise<void> {
    await this.#channel.perform({ kind: 'thread-rules-set', threadId: this.id, rules });
  }

  /** A new thread with this one's conversation and settings, and none of its rules. */
  async fork({ name, id }: { name?: string | undefined; id?: string | undefined } = {}): Promise<Thread> {
    const { threadId } = await this.#channel.perform(
      { kind: 'thread-fork', threadId: this.id, name, isEvictable: true },
      id,
    );
    return new Thread(this.#channel, await new ThreadLink(this.#channel, threadId ?? '').read());
  }

  /** Drops that turn and all after it from the conversation. Files stay as they are. */
  async revert(beforeTurnId: string): Promise<void> {
    await this.#link.perform({ kind: 'thread-revert', threadId: this.id, beforeTurnId });
  }

  /** What a turn changed on disk or, with none named, the whole thread. It needs a worktree or checkpoints. */
  diff(turn: ITurnChoice = {}): Promise<ITurnDiff> {
    return this.#channel.read({ ...turn, kind: 'turn-diff', threadId: this.id });
  }

  /** What `undo` would do. It throws what that would be refused with. */
  previewUndo(options: Omit<IUndoOptions, 'expectedDigest' | 'id'> = {}): Promise<IUndoPreview> {
    return this.#channel.read({ ...options, kind: 'thread-undo-preview', threadId: this.id });
  }

  /**
   * Puts back the files of a turn, or of the latest that changed any, and throws if they have changed since. It gives
   * its own diff, whose `actionId` can be undone in turn, and in `change` what it undid and what it kept.
   *
   * @example
   * const { digest, files } = await thread.previewUndo();
   * if (await confirm(files)) await thread.undo({ expectedDigest: digest });
   */
  async undo({ id, ...options }: IUndoOptions = {}): Promise<ITurnDiff & { change: IUndoPreview }> {
    const { id: actionId } = await this.#channel.perform({ ...options, kind: 'thread-undo', threadId: this.id }, id);
    const [diff, change] = await Promise.all([
      this.diff({ actionId }),
      this.#channel.read({ kind: 'files-change', actionId }),
    ]);
    return { ...diff, change: change as IUndoPreview };
  }

  async archive(): Promise<void> {
    await this.#channel.perform({ kind: 'thread-archive', threadId: this.id });
    await this.close();
  }

  async unarchive(): Promise<void> {
    await this.#channel.perform({ kind: 'thread-unarchive', threadId: this.id });
  }

  async configuration(): Promise<IConfiguration> {
    await this.#link.open();
    return this.#channel.read({
      kind: 'configuration',
      provider: this.provider,
      workspaceRoot: this.workspaceRoot,
      threadId: this.id,
      limit: 128,
    });
  }

  async skills(search?: string): Promise<ISkill[]> {
    await this.#link.open();
    return this.#channel.readCatalog({ kind: 'skills', threadId: this.id, search });
  }

  async previewSkill({ skill, arguments: args }: ISkillInvocation): Promise<ISkillPreview> {
    await this.#link.open();
    return this.#channel.read({ kind: 'skill-preview', threadId: this.id, skillId: skill, arguments: args });
  }

  async reloadSkills(): Promise<void> {
    await this.#link.perform({ kind: 'skills-reload', threadId: this.id });
  }

  /** The receipt's `controlState` is `held` when the CLI put the reload off. */
  reloadPlugins(): Promise<IActionReceipt> {
    return this.#link.perform({ kind: 'plugins-reload', threadId: this.id });
  }

  /** Ends the processes of an idle thread. Its history and receipts stay, and `send` opens it again. */
  async close(): Promise<void> {
    await this.#channel.perform({ kind: 'thread-close', threadId: this.id });
  }

  /** Opens a closed thread. Settings given here replace those that it had, and the others stay. So does its plan. */
  resume(
    settings?: IWithTypedSchema<ISettingsChange>,
    { plan }: { plan?: IActionPlanContext | null | undefined } = {},
  ): Promise<void> {
    return this.#link.reopen('thread-resume', 'Resumed through a thread handle', settings, plan);
  }

  /** Opens an uncertain thread. Call it once you have checked that nothing else is driving its session. */
  recover(
    operatorConfirmation: string = 'Recovered through a thread handle',
    settings?: IWithTypedSchema<ISettingsChange>,
  ): Promise<void> {
    return this.#link.reopen('thread-recover', operatorConfirmation, settings);
  }

  #turn<Output>(
    command: IActionCommand,
    id: string,
    options: ITurnOptions<Output>,
    plan?: IActionPlanContext,
  ): Turn<Output> {
    return new Turn(this.#channel, id, this.id, () => this.#link.act(command, id, plan), options);
  }
}
