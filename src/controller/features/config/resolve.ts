// Combines the project's file and the user's. The project's wins, except that rules add up.

import { invalidRequest } from '../../../shared/base/errors.ts';
import type { IConfigValue, IRunLayer } from '../../contracts/config/config.ts';
import type { IConfigSource } from './files.ts';
import type { ISetting } from './parse.ts';
import { grantsRight } from './trust.ts';

/** A file, and whether the settings in it that grant a right may be used. */
export interface IWeighedSource extends IConfigSource {
  isTrusted: boolean;
}

const RULE_LISTS = ['allow', 'deny'];

/** The settings of a section that may be used. */
export function usableSettings({ settings, isTrusted }: IWeighedSource, wanted: string): ISetting[] {
  return settings.filter((setting) => setting.section === wanted && (isTrusted || !grantsRight(setting)));
}

export function valuesNamed(settings: ISetting[], wanted: string): string[] {
  return settings.filter(({ name }) => name === wanted).map(({ value }) => String(value));
}

/** The section of a profile, whose name may be in any letter case. It throws if neither file has it. */
export function profileSection(sources: IWeighedSource[], profile: string): string {
  const sections = sources.flatMap(({ settings }) => settings.map(({ section }) => section));
  const names = [...new Set(sections.flatMap((section) => section.match(/^profiles\.(.*)/)?.[1] ?? []))];
  const name =
    names.find((each) => each === profile) ?? names.find((each) => each.toLowerCase() === profile.toLowerCase());
  if (name) return `profiles.${name}`;
  const advice =
    names.length > 0 ? `There is: ${names.join(', ')}.` : `Add one under "profiles" in ${sources[0]?.path}.`;
  throw invalidRequest(`There is no profile ${profile}. ${advice}`);
}

export function layerOf(source: IWeighedSource, section: string): IRunLayer {
  const named = source.settings.find((setting) => setting.section === section && setting.name === 'provider');
  const layer: Record<string, unknown> = { forProvider: named?.value };
  for (const { name, entry, value } of usableSettings(source, section)) {
    if (RULE_LISTS.includes(name) || name === 'unmatched') continue;
    layer[name] = entry === undefined ? value : { ...(layer[name] as object | undefined), [entry]: value };
  }
  return layer;
}

/** Lists every setting with its source and its state. With `profile`, the settings of that section override `run`'s. */
export function listValues(sources: IWeighedSource[], profile: string | undefined): IConfigValue[] {
  const all = sources
    .flatMap((source) => source.settings.map((setting) => ({ source, setting })))
    .filter(({ setting: { section } }) => !profile || section === profile || !section.startsWith('profiles.'));
  const slotOf = ({ section, name, entry }: ISetting): string =>
    JSON.stringify([section === profile ? 'run' : section, name, entry]);
  const usable = all.filter(({ source, setting }) => source.isTrusted || !grantsRight(setting));
  const winners = new Map<string, (typeof all)[number]>();
  for (const each of [...usable.filter(({ setting }) => setting.section === profile), ...usable])
    if (!winners.has(slotOf(each.setting))) winners.set(slotOf(each.setting), each);
  return all.map(({ source, setting }): IConfigValue => {
    const { section, name, entry, value, line } = setting;
    const { scope, path: file, isTrusted } = source;
    const needsTrust = scope === 'project' && grantsRight(setting);
    const winner = winners.get(slotOf(setting));
    const isInForce = RULE_LISTS.includes(name) || (winner?.source === source && winner.setting.section === section);
    const isSecret = scope === 'user' && ['env', 'mcpServers', 'webhook'].includes(name);
    return {
      key: [section, name, entry].filter(Boolean).join('.'),
      value: isSecret ? null : value,
      scope,
      file,
      line,
      state: needsTrust && !isTrusted ? 'untrusted' : isInForce ? 'in-force' : 'overridden',
      needsTrust,
    };
  });
}
