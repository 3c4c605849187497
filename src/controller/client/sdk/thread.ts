import { conflict, invalidRequest } from '../../../shared/base/errors.ts';
import type { IConfiguration, ISkill, ISkillPreview } from '../../contracts/catalog/catalog.ts';
import type { IActionPlanContext, IExpectedPlan } from '../../contracts/plans/values.ts';
import type { IToolCallRecord } from '../../contracts/program-tools/commands.ts';
import type { IActionCommand, IActionCommandOf } from '../../contracts/threads/actions.ts';
import type { IFileReference, IInput } from '../../contracts/threads/inputs.ts';
import { startsTurn } from '../../contracts/threads/receipt-state.ts';
import type { IActionReceipt, IReceiptSummary } from '../../contracts/threads/receipts.ts';
import type { IRules, ISettingsChange } from '../../contracts/threads/settings.ts';
import type { ISetupChange } from '../../contracts/threads/setup.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { ITurnDiff, IUndoPreview } from '../../contracts/worktrees/worktrees.ts';
import { type IPendingApproval, pendingApprovals } from './approvals.ts';
import { type Channel, isUuid } from './channel.ts';
import { type IWithTypedSchema, toJsonSchema } from './output-schema.ts';
import { type IProgramTools, toDefinitions } from './program-tools.ts';
import { ThreadLink } from './thread-link.ts';
import { ThreadMcp } from './thread-mcp.ts';
import { type ITurnOptions, Turn } from './turn.ts';
import type { IWaitOptions } from './turn-wait.ts';

/** The options of `thread.send`. `env` and `mcpServers` change the thread's when this turn starts, and stay. */
export interface ISendOptions<Output = unknown> extends ITurnOptions<Output>, Omit<ISetupChange, 'tools'> {
  /** A UUID of your own for the input. Sending again with it, from any process, runs nothing twice. */
  id?: string | undefined;
  /** Files to attach. A path is absolute, or relative to the thread's workspace. */
  files?: readonly (string | IFileReference)[] | undefined;
  /** The model for this turn and the later ones. */
  model?: string | undefined;
  /** The reasoning effort for this turn and the later ones. */
  effort?: string | undefined;
  /** Approval rules for this turn alone, on top of the thread's and the controller's. */
  rules?: IRules | undefined;
  /**
   * Binds the thread to the plan work that `plan.authorize` allowed. The input is refused if the thread is bound to
   * other work.
   */
  plan?: IActionPlanContext | undefined;
  /**
   * Runs the input only while the thread's plan is at this revision. With null, only if the thread is bound to no plan.
   */
  expectedPlan?: IExpectedPlan | null | undefined;
}

/** The options of `thread.update`. */
export interface IThreadUpdate<Schemas = Record<string, unknown>> extends Omit<ISetupChange, 'tools'> {
  /** Functions of this program that the agent can call. The client runs them until it, or the thread, is closed. */
  tools?: IProgramTools<Schemas> | undefined;
}

/** The options of `thread.handOff`. */
export interface IHandoffOptions extends Omit<IActionCommandOf<'thread-handoff'>, 'kind' | 'threadId' | 'isEvictable'> {
  /** A UUID of your own for the handoff. */
  id?: string | undefined;
}

/** A skill to run in place of a prompt. `skill` is its name or its ID. */
export interface ISkillInvocation {
  skill: string;
  arguments?: string | undefined;
}

/** Names a turn, either by its `turnId` or by the action ID of its input. */
export interface ITurnChoice {
  turnId?: string | undefined;
  actionId?: string | undefined;
}

/** The options of `thread.undo`. */
export interface IUndoOptions extends ITurnChoice {
  /**
   * What to do with files that changed during the turn but that the agent is not known to have written. Unless set, the
   * undo is refused without an `expectedDigest`.
   */
  unattributed?: 'undo' | 'keep' | undefined;
  /** The `digest` of the preview that a person saw. The undo is refused if it would do anything else. */
  expectedDigest?: string | undefined;
  /** A UUID of your own for the undo. */
  id?: string | undefined;
}

/**
 * A handle on one conversation with an agent. It holds no connection, stays valid across restarts of the controller,
 * and reopens a closed thread when a call needs that.
 *
 * @example
 * const thread = await hq.threads.get('review');
 * const { status, text } = await thread.send('Now check the tests').result;
 * await thread.close();
 */
export class Thread {
  readonly id: string;
  readonly provider: string;
  readonly workspaceRoot: string;
  /** The thread's MCP servers. */
  readonly mcp: ThreadMcp;
  readonly #channel: Channel;
  readonly #link: ThreadLink;
  #name: string;

  constructor(channel: Channel, record: IManagedThread, tools?: IProgramTools) {
    this.#channel = channel;
    this.#link = new ThreadLink(channel, record.id);
    this.#link.tools = tools;
    this.#link.supplyTools();
    this.id = record.id;
    this.provider = record.provider;
    this.workspaceRoot = record.workspaceRoot;
    this.mcp = new ThreadMcp(this.#link);
    this.#name = record.name;
  }

  /** The thread's name, as of this handle's creation or its last `read`. */
  get name(): string {
    return this.#name;
  }

  /**
   * Queues text or a skill, and returns its turn at once. Inputs run in the order of the calls.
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
      env,
      mcpServers,
      metadata,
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
    const setup = { env, mcpServers, metadata };
    const command = { kind: 'queue', threadId: this.id, input, settings, rules, expectedPlan, ...setup } as const;
    return this.#turn(command, id.trim().toLowerCase(), options, plan);
  }

  /** Has the agent replace its context with a summary. The thread must be idle. */
  compact(options: IWaitOptions = {}): Turn {
    return this.#turn({ kind: 'thread-compact', threadId: this.id }, crypto.randomUUID(), options);
  }

  /** Reads the thread's current record: its state, settings, rules and queue. */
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

  /** Reads which work of a plan the thread is bound to. Null if it is bound to no plan. */
  plan(): Promise<IActionPlanContext | null> {
    return this.#channel.read({ kind: 'thread-plan', threadId: this.id });
  }

  /** Lists this thread's approvals that wait for an answer, oldest first. */
  approvals(): Promise<IPendingApproval[]> {
    return pendingApprovals(this.#channel, this.id);
  }

  /**
   * Adds text to the running turn, and throws if there is none. The receipt's `controlState` is `accepted` until the
   * model has read the text.
   */
  async steer(text: string): Promise<IActionReceipt> {
    const { activeActionId, activeTurnId, name } = await this.read();
    const turnId =
      activeTurnId ??
      (activeActionId &&
        (await this.#channel.read({ kind: 'action-wait', actionId: activeActionId, until: 'delivered' })).turnId);
    if (!turnId) throw conflict(`No turn is running in thread ${name}, so there is nothing to steer.`);
    return this.#channel.perform({ kind: 'steer', threadId: this.id, turnId, text });
  }

  /** Stops the running turn, and pauses the inputs that are queued behind it. */
  async interrupt(): Promise<void> {
    await this.#channel.perform({ kind: 'interrupt', threadId: this.id });
  }

  /** Lets the inputs run that an interrupt, a failure or a restart paused. */
  async resumeQueue(): Promise<void> {
    await this.#link.act({ kind: 'queue-resume', threadId: this.id });
  }

  /** Renames the thread. A name has up to 32 ASCII letters, digits or hyphens. */
  async rename(name: string): Promise<void> {
    await this.#channel.perform({ kind: 'thread-rename', threadId: this.id, name });
    await this.read();
  }

  /** Replaces the thread's approval rules, for the approvals that come from now on. */
  async setRules(rules: IRules): Promise<void> {
    await this.#channel.perform({ kind: 'thread-rules-set', threadId: this.id, rules });
  }

  /**
   * Changes the thread's variables, MCP servers, metadata or tools, from its next turn on. An entry replaces the one of
   * the same name, and null removes it. `tools` replaces all the tools, and this client runs them.
   *
   * @example
   * await thread.update({ env: { API_TOKEN: rotated }, metadata: { ticket: null } });
   */
  async update<Schemas>({ tools: typed, ...change }: IThreadUpdate<Schemas>): Promise<void> {
    const tools = typed as IProgramTools | undefined;
    await this.#channel.perform({
      ...change,
      kind: 'thread-update',
      threadId: this.id,
      tools: tools && toDefinitions(tools),
    });
    this.#link.tools = tools ?? this.#link.tools;
    this.#link.supplyTools();
  }

  /** Lists the record of each call of the thread's own tools, newest first. */
  toolCalls(): Promise<IToolCallRecord[]> {
    return this.#channel.readAll((cursor) => this.#channel.read({ kind: 'tool-calls', threadId: this.id, cursor }));
  }

  /**
   * Starts a thread on another provider that takes over this one's name, folder, diff and undo. Its first input comes with
   * a brief of the work so far. This thread is renamed, and can then only be read.
   *
   * @example
   * const successor = await thread.handOff({ provider: 'codex' });
   * await successor.send('Finish the tests').result;
   */
  async handOff({ id, ...options }: IHandoffOptions): Promise<Thread> {
    const { threadId } = await this.#channel.perform(
      { ...options, kind: 'thread-handoff', threadId: this.id, isEvictable: true },
      id,
    );
    return new Thread(this.#channel, await new ThreadLink(this.#channel, threadId ?? '').read(), this.#link.tools);
  }

  /** Creates a thread with a copy of this one's conversation, settings, setup and denials, and of its worktree if it has one. */
  async fork({ name, id }: { name?: string | undefined; id?: string | undefined } = {}): Promise<Thread> {
    const { threadId } = await this.#channel.perform(
      { kind: 'thread-fork', threadId: this.id, name, isEvictable: true },
      id,
    );
    return new Thread(this.#channel, await new ThreadLink(this.#channel, threadId ?? '').read(), this.#link.tools);
  }

  /** Drops a turn, and all after it, from the conversation. Files stay as they are. */
  async revert(beforeTurnId: string): Promise<void> {
    await this.#link.perform({ kind: 'thread-revert', threadId: this.id, beforeTurnId });
  }

  /**
   * Reads what a turn changed on disk or, with none named, what the whole thread did. The thread needs a worktree or
   * checkpoints. With `againstThreadId`, it reads how this worktree's files differ from that thread's.
   */
  diff(turn: ITurnChoice & { againstThreadId?: string | undefined } = {}): Promise<ITurnDiff> {
    return this.#channel.read({ ...turn, kind: 'turn-diff', threadId: this.id });
  }

  /** Reads what `undo` would do, without doing it. If `undo` would be refused, this throws the same error. */
  previewUndo(options: Omit<IUndoOptions, 'expectedDigest' | 'id'> = {}): Promise<IUndoPreview> {
    return this.#channel.read({ ...options, kind: 'thread-undo-preview', threadId: this.id });
  }

  /**
   * Puts back the files of a turn, or of the latest turn that changed any. It throws if they have changed since. It
   * gives the undo's own diff, whose `actionId` can be undone too, and in `change` what was undone and what was kept.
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

  /** Archives the thread in the agent's CLI, and closes it. */
  async archive(): Promise<void> {
    await this.#channel.perform({ kind: 'thread-archive', threadId: this.id });
    await this.close();
  }

  /** Brings an archived thread back, so that it can be opened again. */
  async unarchive(): Promise<void> {
    await this.#channel.perform({ kind: 'thread-unarchive', threadId: this.id });
  }

  /** Reads the settings that are in effect in the agent, with their sources. */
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

  /** Lists the thread's skills, or only those whose name or description has `search`. */
  async skills(search?: string): Promise<ISkill[]> {
    await this.#link.open();
    return this.#channel.readCatalog({ kind: 'skills', threadId: this.id, search });
  }

  /** Reads what running a skill would send, without sending it. */
  async previewSkill({ skill, arguments: args }: ISkillInvocation): Promise<ISkillPreview> {
    await this.#link.open();
    return this.#channel.read({ kind: 'skill-preview', threadId: this.id, skillId: skill, arguments: args });
  }

  /** Has the agent read its skills from disk again. */
  async reloadSkills(): Promise<void> {
    await this.#link.perform({ kind: 'skills-reload', threadId: this.id });
  }

  /**
   * Has the agent read its plugins from disk again. The receipt's `controlState` is `held` if the agent postponed that.
   */
  reloadPlugins(): Promise<IActionReceipt> {
    return this.#link.perform({ kind: 'plugins-reload', threadId: this.id });
  }

  /**
   * Ends the processes of an idle thread. Its history and receipts stay, and `send` opens it again. Until then, this
   * client does not run its tools.
   */
  async close(): Promise<void> {
    await this.#channel.perform({ kind: 'thread-close', threadId: this.id });
    if (this.#link.tools) this.#channel.tools.supply(this.id, undefined);
  }

  /**
   * Opens a closed thread. The settings given here replace those that it had, and the others stay. Its plan stays
   * unless `plan` is given, where null releases it.
   */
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
