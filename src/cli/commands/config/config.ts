import { writeFileSync } from 'node:fs';
import type { IConfigValue, IProjectConfig } from '../../../controller/contracts/config/config.ts';
import { conflict } from '../../../shared/base/errors.ts';
import { revealedLine } from '../../../shared/base/revealed.ts';
import { systemCode } from '../../../shared/node/files.ts';
import { type IInvocation, printResult, printText, wantsJson } from '../../framework/index.ts';
import { confirm, declined, shouldAsk, withClient } from '../common/index.ts';

const STATES: Record<IConfigValue['state'], string> = {
  'in-force': '',
  overridden: ', overridden',
  untrusted: ', not trusted',
  kept: ', taken out of the file and kept until you trust that',
};
const TRUST: Record<IProjectConfig['trust'], string> = {
  'not-needed': '',
  trusted: "The project's file is trusted.",
  untrusted: 'The project\'s commands and rights wait for "jg-agent-hq config trust".',
  changed: 'The project\'s commands, rights or denials have changed, and wait for "jg-agent-hq config trust".',
};

/** The value is shown whole, with its invisible characters, since a person may trust it from this line. */
function describeValue({ key, value, scope, line, state }: IConfigValue): string {
  const shown = value === null ? '(hidden)' : typeof value === 'string' ? value : JSON.stringify(value);
  return revealedLine(`${key}: ${shown}  (${scope}${line ? `, line ${line}` : ''}${STATES[state]})`);
}

function describeConfig({ files, values, trust }: IProjectConfig): string {
  const places = files.map(({ scope, path, exists }) => `${scope.padEnd(7)}  ${path}${exists ? '' : '  (none)'}`);
  return [places.join('\n'), values.map(describeValue).join('\n'), TRUST[trust]].filter(Boolean).join('\n\n');
}

export function show(invocation: IInvocation<{ profile: string | undefined }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const config = await hq.config.read({ profile: invocation.values.profile });
    return printResult(invocation, 'config', config, () => describeConfig(config));
  });
}

export function init(invocation: IInvocation<{ dryRun: boolean }>): Promise<undefined> {
  return withClient(invocation, async (hq): Promise<undefined> => {
    const proposal = await hq.config.propose();
    const { path, text } = proposal;
    if (invocation.values.dryRun && !invocation.isJson) return printText(text);
    try {
      if (!invocation.values.dryRun) writeFileSync(path, text, { flag: 'wx' });
    } catch (error) {
      throw systemCode(error) === 'EEXIST'
        ? conflict(`${path} exists. "config init --dry-run" prints the proposal.`)
        : error;
    }
    return printResult(
      invocation,
      'config-proposal',
      proposal,
      () => `${text}\nWrote ${path}. Look it over, then run: jg-agent-hq config trust`,
    );
  });
}

export function trust(
  invocation: IInvocation<{ revoke: boolean; expect: string | undefined; yes: boolean }>,
): Promise<number | undefined> {
  const { revoke, expect } = invocation.values;
  return withClient(invocation, async (hq): Promise<number | undefined> => {
    const before = await hq.config.read();
    const isDue = !revoke && (before.trust === 'untrusted' || before.trust === 'changed');
    if (isDue && !wantsJson(invocation)) {
      const granted = before.values.filter(({ needsTrust }) => needsTrust);
      const lines = granted.map(
        (each) => `  ${describeValue({ ...each, state: 'in-force' })}${each.state === 'kept' ? ' is lifted' : ''}\n`,
      );
      printText(`${revealedLine(before.files[0]?.path ?? '')} asks for this:\n${lines.join('')}`);
    }
    if (isDue && shouldAsk(invocation) && !(await confirm('Its commands run as you, outside any sandbox. Trust it?')))
      return declined();
    const config = await hq.config.trust({ expectedDigest: expect ?? before.digest, revoke: revoke || undefined });
    return printResult(
      invocation,
      'config-trust',
      config,
      () => TRUST[config.trust] || 'Nothing in the project needs trust.',
    );
  });
}

export function schema(invocation: IInvocation): Promise<undefined> {
  return withClient(invocation, async (hq) =>
    printText(`${JSON.stringify((await hq.request({ kind: 'config-schema' })).result, null, 2)}\n`),
  );
}
