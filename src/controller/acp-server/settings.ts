// A thread's mode, model, effort and sandbox, as the options that an editor lets a person choose.

import type { SessionConfigOption, SessionConfigSelectOption, SessionModeState } from '@agentclientprotocol/sdk';
import { conflict, invalidRequest } from '../../shared/base/errors.ts';
import type { HqClient, Thread } from '../client/index.ts';
import type { IModel } from '../contracts/catalog/catalog.ts';

const OPTIONS = {
  permissionMode: { name: 'Mode', category: 'mode' },
  model: { name: 'Model', category: 'model' },
  effort: { name: 'Effort', category: 'thought_level' },
  sandbox: { name: 'Sandbox', category: '_sandbox' },
} as const;
type IOptionId = keyof typeof OPTIONS;
const OPTION_IDS = Object.keys(OPTIONS) as IOptionId[];

/** The value of an option that the agent's CLI does not report, and so decides for itself. */
const UNREPORTED = '(default)';

/** What the responses that open a session say of its settings. */
export interface ISettingsState {
  configOptions: SessionConfigOption[];
  /** The same as the option `permissionMode`, for editors that know only modes. */
  modes?: SessionModeState | undefined;
}

export class ThreadSettings {
  /** The model and the effort that were chosen since the last prompt. The next prompt carries them. */
  pending: { model?: string | undefined; effort?: string | undefined } = {};
  readonly #hq: HqClient;
  readonly #thread: Thread;
  #current: Partial<Record<IOptionId, string | null>> = {};
  #models: IModel[] = [];
  #modes: Record<'permissionMode' | 'sandbox', readonly string[]> = { permissionMode: [], sandbox: [] };
  /** The settings in the thread's record when they were last read from the agent, as JSON. */
  #recorded: string | undefined;

  constructor(hq: HqClient, thread: Thread) {
    this.#hq = hq;
    this.#thread = thread;
  }

  /** Reads the settings that are in effect from the agent, which opens a closed thread. */
  async refresh(): Promise<void> {
    const provider = this.#hq.provider(this.#thread.provider);
    const [{ settings, choices }, { configurationSchema: support }, models] = await Promise.all([
      this.#thread.configuration(),
      provider.capabilities(),
      this.#models.length > 0 ? this.#models : provider.models(),
    ]);
    // An ACP agent's modes are known only to its session, which lists them as profiles.
    const profiles = choices?.filter(({ kind }) => kind === 'profile').map(({ id }) => id);
    this.#modes = {
      permissionMode: support.permissionMode?.choices ?? profiles ?? [],
      sandbox: support.sandbox?.choices ?? [],
    };
    this.#models = models;
    this.#current = settings;
    this.#recorded = JSON.stringify((await this.#thread.read()).settings);
  }

  /** Whether an open thread's settings have changed since `refresh`, as they do when an agent leaves plan mode. */
  async isStale(): Promise<boolean> {
    const { state, settings } = await this.#thread.read();
    return state === 'idle' && JSON.stringify(settings) !== this.#recorded;
  }

  describe(): ISettingsState {
    const offered = OPTION_IDS.filter((id) => this.#offered(id).length > 0);
    const configOptions = offered.map(
      (id): SessionConfigOption => ({
        id,
        ...OPTIONS[id],
        type: 'select',
        currentValue: this.#valueOf(id),
        options: this.#choices(id),
      }),
    );
    if (!offered.includes('permissionMode')) return { configOptions };
    const availableModes = this.#choices('permissionMode').map(({ value: id, name }) => ({ id, name }));
    return { configOptions, modes: { currentModeId: this.#valueOf('permissionMode'), availableModes } };
  }

  /** Changes an option. A new mode or sandbox restarts the agent's process, so the thread must be idle. */
  async set(configId: string, value: string | boolean): Promise<void> {
    const id = OPTION_IDS.find((each) => each === configId && this.#offered(each).length > 0);
    if (!id) throw invalidRequest(`This session has no option "${configId}".`);
    const values = this.#choices(id).map((choice) => choice.value);
    if (typeof value !== 'string' || !values.includes(value))
      throw invalidRequest(`${id} is one of: ${values.join(', ')}.`);
    if (value === this.#valueOf(id)) return;
    if (id === 'model') this.#chooseModel(value);
    else if (id === 'effort') this.pending = { ...this.pending, effort: value };
    else await this.#reopenWith({ [id]: value });
  }

  #chooseModel(model: string): void {
    const effort = this.#valueOf('effort');
    const { efforts, defaultEffort } = this.#models.find(({ id }) => id === model) ?? {};
    // Codex refuses a change to a model that lacks the thread's effort.
    const isKept = effort === UNREPORTED || efforts?.includes(effort);
    this.pending = { model, effort: isKept ? this.pending.effort : (defaultEffort ?? undefined) };
  }

  async #reopenWith(settings: { permissionMode?: string; sandbox?: string }): Promise<void> {
    const { state, hasBackgroundWork, queuedCount, pausedCount } = await this.#thread.read();
    if (state === 'running' || state === 'waiting' || hasBackgroundWork || queuedCount > pausedCount)
      throw conflict('This change restarts the agent, which is still at work. Wait for it, or stop it first.');
    await this.#thread.close();
    await this.#thread.resume(settings);
    await this.refresh();
  }

  #valueOf(id: IOptionId): string {
    return (id === 'model' || id === 'effort' ? this.pending[id] : undefined) ?? this.#current[id] ?? UNREPORTED;
  }

  /** The values that the provider lists for an option. */
  #offered(id: IOptionId): SessionConfigSelectOption[] {
    if (id === 'model')
      return this.#models.map(({ id: value, displayName, description }) => ({
        value,
        name: displayName ?? value,
        description,
      }));
    if (id !== 'effort') return this.#modes[id].map((value) => ({ value, name: value }));
    // Claude Code lists aliases, and reports the model in effect by its full name.
    const model =
      this.#models.find((each) => each.id === this.#valueOf('model')) ?? this.#models.find((each) => each.isDefault);
    return (model?.efforts ?? []).map((value) => ({ value, name: value }));
  }

  /** The offered values, and the present one if it is not among them. */
  #choices(id: IOptionId): SessionConfigSelectOption[] {
    const offered = this.#offered(id);
    const value = this.#valueOf(id);
    return offered.some((choice) => choice.value === value) ? offered : [{ value, name: value }, ...offered];
  }
}
