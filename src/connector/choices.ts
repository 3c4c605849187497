import type { IRules, ISessionSettings } from '../controller/contracts/threads/settings.ts';

/**
 * The limits that a person has put on a connector. They are saved with the pairing, so a restart never loosens them.
 */
export interface IConnectorChoices {
  /** The providers to offer to the hub. An empty list means every provider that is ready. */
  providers: string[];
  settings: ISessionSettings;
  rules?: IRules | undefined;
}

export const NO_CHOICES: IConnectorChoices = { providers: [], settings: {} };

/**
 * Applies new choices to the saved ones. Each given choice replaces the saved one, except that deny rules accumulate.
 */
export function mergeChoices(kept: IConnectorChoices, given: IConnectorChoices): IConnectorChoices {
  const allow = given.rules?.allow?.length ? given.rules.allow : (kept.rules?.allow ?? []);
  const deny = [...new Set([...(kept.rules?.deny ?? []), ...(given.rules?.deny ?? [])])];
  const unmatched = given.rules?.unmatched ?? kept.rules?.unmatched;
  return {
    providers: given.providers.length > 0 ? given.providers : kept.providers,
    settings: { ...kept.settings, ...given.settings },
    rules: allow.length + deny.length > 0 || unmatched ? { allow, deny, unmatched } : undefined,
  };
}
