// Works out the members of a new task, and the settings of each, from the flags of `task run`.

import type { ICreateThreadOptions } from '../../../controller/client/index.ts';
import { definedIn } from '../../../controller/client/run-choices.ts';
import { invalidRequest } from '../../../shared/base/errors.ts';
import { flagName, printWarning } from '../../framework/index.ts';
import { readFileChoices, readRules, readSetup } from '../common/index.ts';
import type { ITaskRunValues } from './flags.ts';

const MEMBER_SETTINGS = ['model', 'effort', 'permissionMode', 'sandbox', 'nativeAgent'] as const;
type IMemberSetting = (typeof MEMBER_SETTINGS)[number];

/** The provider of each role. A role is named for its provider unless a name is given, and a repeated name is numbered. */
function readRoles(values: Pick<ITaskRunValues, 'lead' | 'with'>): Map<string, string> {
  const roles = new Map<string, string>();
  for (const given of [`lead=${values.lead}`, ...values.with]) {
    const [base = '', provider = base, extra] = given.split('=').map((part) => part.trim().toLowerCase());
    if (!base || !provider || extra !== undefined)
      throw invalidRequest('--lead takes PROVIDER, and --with takes PROVIDER or ROLE=PROVIDER.');
    let role = base;
    for (let number = 2; roles.has(role); number++) role = `${base}-${number}`;
    roles.set(role, provider);
  }
  return roles;
}

/**
 * The value of one setting for each role. `ROLE=VALUE` is for that role. A bare value is for the other members on the
 * lead's provider, since one provider's models and modes mean nothing to another.
 */
function readSetting(
  setting: IMemberSetting,
  given: readonly string[],
  roles: Map<string, string>,
): Map<string, string> {
  const flag = `--${flagName(setting)}`;
  const byRole = new Map<string | undefined, string>();
  for (const text of given) {
    const [, name, value = text] = text.match(/^\s*([\w-]+)=(.*)$/s) ?? [];
    const role = name?.toLowerCase();
    if (role !== undefined && !roles.has(role))
      throw invalidRequest(
        `${flag} names the role "${role}", and the task's roles are ${[...roles.keys()].join(', ')}.`,
      );
    if (byRole.has(role)) throw invalidRequest(`${flag} is given more than once${role ? ` for ${role}` : ''}.`);
    byRole.set(role, value);
  }
  const values = new Map<string, string>();
  for (const [role, provider] of roles) {
    const value = byRole.get(role) ?? (provider === roles.get('lead') ? byRole.get(undefined) : undefined);
    if (value !== undefined) values.set(role, value);
    // Warn, since a person who restricts the lead may well believe that the whole task is restricted.
    else if (byRole.has(undefined) && (setting === 'permissionMode' || setting === 'sandbox'))
      printWarning(
        `${flag} does not apply to ${role}, since the lead is on another provider. Set its own with ${flag} ${role}=MODE.`,
      );
  }
  return values;
}

/** The options of each member's new thread, by role. */
export function readMembers(values: ITaskRunValues): Record<string, ICreateThreadOptions> {
  const roles = readRoles(values);
  const settings = MEMBER_SETTINGS.map((setting) => ({
    setting,
    byRole: readSetting(setting, values[setting], roles),
  }));
  const { systemInstructions, developerInstructions } = values;
  const setup = readSetup(values);
  const members = [...roles].map(([role, provider]): [string, ICreateThreadOptions] => {
    const own = Object.fromEntries(settings.map(({ setting, byRole }) => [setting, byRole.get(role)]));
    // Git lets only one worktree have a branch, so `--branch` is the lead's alone.
    const files =
      role === 'lead'
        ? values
        : { ...values, branch: undefined, worktree: values.worktree || values.branch !== undefined };
    return [
      role,
      {
        provider,
        settings: definedIn({ ...own, systemInstructions, developerInstructions }),
        rules: readRules(values),
        ...readFileChoices(files),
        ...setup,
      },
    ];
  });
  return Object.fromEntries(members);
}
