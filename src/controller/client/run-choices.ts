// Fills in what a run left open from the configuration. A profile counts as flags do, and the defaults apply only to a new thread.

import type { IRunLayer } from '../contracts/config/config.ts';
import type { ISessionSettings } from '../contracts/threads/settings.ts';
import type { ISetupChange } from '../contracts/threads/setup.ts';
import type { ICreateThreadOptions } from './sdk/index.ts';

/** The fields of `thread-create` that a run passes on as they are. */
export type IThreadChoices = Omit<
  ICreateThreadOptions,
  'id' | 'plan' | 'provider' | 'workspaceRoot' | 'settings' | 'rules' | keyof ISetupChange
>;

/** What a run asks of its thread. Whatever is undefined is left open. */
export interface IRunChoices {
  settings: Omit<ISessionSettings, 'outputSchema'>;
  choices: IThreadChoices;
  setup: Omit<ISetupChange, 'tools'>;
}

/** The object without its undefined values. Undefined if none is left. */
export function definedIn<Values extends object>(values: Values): Values | undefined {
  const entries = Object.entries(values).filter(([, value]) => value !== undefined);
  return entries.length > 0 ? (Object.fromEntries(entries) as Values) : undefined;
}

export function providerIn(layers: IRunLayer[]): string | undefined {
  return layers.find(({ provider }) => provider)?.provider;
}

function fillIn(given: IRunChoices, layer: IRunLayer, provider: string): IRunChoices {
  const {
    forProvider = provider,
    provider: _provider,
    account,
    worktree,
    base,
    checkpoints,
    env,
    mcpServers,
    metadata,
    ...settings
  } = layer;
  const { setup, choices } = given;
  const wanted = choices.worktree ?? worktree;
  const own = typeof wanted === 'object' ? wanted : {};
  const hasStart = own.base ?? own.withChanges ?? own.fromThreadId;
  return {
    // A model or a mode of one provider means nothing to another.
    settings: { ...(forProvider === provider && settings), ...definedIn(given.settings) },
    choices: {
      ...choices,
      worktree: wanted && base && !hasStart ? { ...own, base } : wanted,
      checkpoints: choices.checkpoints ?? checkpoints,
      account: choices.account ?? (forProvider === provider ? account : undefined),
    },
    setup: {
      env: definedIn({ ...env, ...setup.env }),
      mcpServers: definedIn({ ...mcpServers, ...setup.mcpServers }),
      metadata: definedIn({ ...metadata, ...setup.metadata }),
    },
  };
}

/** `layers` have the strongest first, and `given` beats them all. */
export function withLayers(given: IRunChoices, layers: IRunLayer[], provider: string): IRunChoices {
  // Whether there is a worktree is settled first, since one layer may ask for it and a stronger one name its base.
  const worktree = given.choices.worktree ?? layers.find((layer) => layer.worktree !== undefined)?.worktree;
  return layers.reduce<IRunChoices>((filled, layer) => fillIn(filled, layer, provider), {
    ...given,
    choices: { ...given.choices, worktree },
  });
}
