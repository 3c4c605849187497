import { cutText } from '../../../shared/base/text.ts';
import type { IModel } from '../../contracts/catalog/catalog.ts';
import type { ISessionSettings } from '../../contracts/threads/settings.ts';
import { settingRejected } from '../cli-errors.ts';
import type { IProviderConfiguration } from '../port-reads.ts';
import type { AcpConnection } from './connection.ts';
import { type IChoice, type ISessionState, type IUpdate, SessionStateSchema } from './frames.ts';

/**
 * The option category of each setting, in the order in which they are applied: a model decides which efforts there are.
 */
const CATEGORIES = { model: 'model', effort: 'thought_level', permissionMode: 'mode' } as const;
type ISelectorName = keyof typeof CATEGORIES;
const NAMES = Object.keys(CATEGORIES) as ISelectorName[];
const MAX_LISTING = 600;

interface ISelector {
  /**
   * The ID of the config option that changes this setting. Absent for a setting that is changed by `session/set_mode`
   * or `session/set_model`.
   */
  configId?: string;
  current: string;
  choices: IChoice[];
}

/** A session's model, effort and mode, as its agent offers them. */
export class Selectors {
  readonly #connection: AcpConnection;
  readonly #sessionId: string;
  readonly #all: Partial<Record<ISelectorName, ISelector>> = {};

  constructor(connection: AcpConnection, sessionId: string, state: ISessionState) {
    const { modes, models } = state;
    this.#connection = connection;
    this.#sessionId = sessionId;
    if (modes) {
      const choices = modes.availableModes.map((mode) => ({ ...mode, value: mode.id }));
      this.#all.permissionMode = { current: modes.currentModeId, choices };
    }
    if (models) {
      const choices = models.availableModels.map((model) => ({ ...model, value: model.modelId }));
      this.#all.model = { current: models.currentModelId, choices };
    }
    this.#takeOptions(state);
    // Gemini CLI leaves a model from its settings out of its list.
    const { model } = this.#all;
    if (model && !model.choices.some(({ value }) => value === model.current))
      model.choices.push({ value: model.current, name: undefined, description: undefined });
  }

  take(update: IUpdate): void {
    if (update.sessionUpdate === 'config_option_update') this.#takeOptions(update);
    else if (update.sessionUpdate === 'current_mode_update' && this.#all.permissionMode)
      this.#all.permissionMode.current = update.currentModeId;
  }

  current(): ISessionSettings {
    return Object.fromEntries(NAMES.map((name) => [name, this.#all[name]?.current]));
  }

  /** Applies all of the settings, or none. */
  async apply(settings: ISessionSettings): Promise<void> {
    const before = this.#all.model?.current;
    try {
      for (const name of NAMES) await this.#select(name, settings[name]);
    } catch (error) {
      await this.#select('model', before);
      throw error;
    }
  }

  models(): IModel[] {
    const { model, effort } = this.#all;
    return (model?.choices ?? []).map(({ value, name = null, description = null }): IModel => {
      const isDefault = value === model?.current;
      const efforts = (isDefault && effort?.choices.map((choice) => choice.value)) || null;
      const defaultEffort = (isDefault && effort?.current) || null;
      return { id: value, displayName: name, description, isDefault, efforts, defaultEffort };
    });
  }

  configuration(): IProviderConfiguration {
    const modes = this.#all.permissionMode?.choices;
    return {
      settings: Object.fromEntries(NAMES.map((name) => [name, this.#all[name]?.current ?? null])),
      instructionSources: { paths: [], isComplete: false },
      choices: modes?.map(({ value: id, description = null }) => ({ kind: 'profile', id, description })) ?? null,
    };
  }

  /** Replaces the known options, since the agent always sends the whole set. */
  #takeOptions({ configOptions }: ISessionState): void {
    for (const name of configOptions.length > 0 ? NAMES : []) {
      const option = configOptions.find(({ id, category = id }) => category === CATEGORIES[name]);
      const choices = option?.options.flatMap((each) => ('options' in each ? each.options : each)) ?? [];
      if (option) this.#all[name] = { configId: option.id, current: option.currentValue, choices };
      else if (this.#all[name]?.configId) delete this.#all[name];
    }
  }

  async #select(name: ISelectorName, wanted: string | undefined): Promise<void> {
    const connection = this.#connection;
    const selector = this.#all[name];
    if (wanted === undefined || wanted === selector?.current) return;
    const values = selector?.choices.map(({ value }) => value) ?? [];
    const value = values.includes(wanted) ? wanted : values.find((each) => each.toLowerCase() === wanted.toLowerCase());
    if (!selector || value === undefined) {
      const offer =
        values.length > 0 ? `It offers: ${cutText(values.join(', '), MAX_LISTING)}.` : 'It offers no choice.';
      throw settingRejected(connection.agent, name, wanted, offer);
    }
    const [sessionId, what, { configId }] = [this.#sessionId, `the ${name}`, selector];
    if (configId === undefined) {
      if (name === 'model') await connection.ask('session/set_model', { sessionId, modelId: value }, what);
      else await connection.ask('session/set_mode', { sessionId, modeId: value }, what);
      selector.current = value;
      return;
    }
    const answer = await connection.ask('session/set_config_option', { sessionId, configId, value }, what);
    this.#takeOptions(SessionStateSchema.parse(answer));
    if (this.#all[name]?.current !== value) throw settingRejected(connection.agent, name, wanted, 'It kept another.');
  }
}
