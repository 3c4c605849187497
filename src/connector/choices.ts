import type { IRules, ISessionSettings } from '../controller/contracts/threads/settings.ts';

/** How a person has confined a connector. It is kept with the pairing, so that a restart widens nothing. */
export interface IConnectorChoices {
  /** None means all that are ready. */
  providers: string[];
  settings: ISessionSettings;
  rules?: IRules | undefined;
}

export const NO_CHOICES: IConnectorChoices = { providers: [], settings: {} };

/** What is given replaces its like, and leaves the rest. A denial is only ever added. */
export function mergeChoices(kept: IConnectorChoices, given: IConnectorChoices): IConnectorChoices {
  const allow = given.rules?.allow?.length ? given.rules.allow : (kept.rules?.allow ?? []);
  const deny = [...new Set([...(kept.rules?.deny ?? []), ...(given.rules?.deny ?? [])])];
  return {
    providers: given.providers.length > 0 ? given.providers : kept.providers,
    settings: { ...kept.settings, ...given.settings },
    rules: allow.length + deny.length > 0 ? { allow, deny } : undefined,
  };
}
