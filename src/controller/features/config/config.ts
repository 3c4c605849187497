import { dirname, relative } from 'node:path';
import { z } from 'zod';
import { HqError } from '../../../shared/base/errors.ts';
import { expandVariables } from '../../../shared/base/variables.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IHandlers, IHqRequest, IHqResult } from '../../contracts/commands.ts';
import {
  type CONFIG_COMMANDS,
  ConfigFileSchema,
  type IConfigValue,
  type IProjectConfig,
  type IRunLayer,
} from '../../contracts/config/config.ts';
import type { IRules } from '../../contracts/threads/settings.ts';
import { authorizeWorkspace, type IConfigured, type IFeature, type IPrices } from '../../core/index.ts';
import { ConfigFiles, projectFolders } from './files.ts';
import type { ISetting } from './parse.ts';
import { proposeConfig } from './proposal.ts';
import { type IWeighedSource, layerOf, listValues, profileSection, usableSettings, valuesNamed } from './resolve.ts';
import { denialsIn, digestOf, grantsRight, type IConfigServices, rightsDigestOf, TrustRecords } from './trust.ts';

const DEFAULT_TIMEOUT_SECONDS = 1800;

/** How a workspace's worktrees are set up and cleaned up. */
export interface IWorktreeConfig {
  include: string[];
  setup: string[];
  cleanup: string[];
  portVariables: string[];
  timeoutMs: number;
  /** The project's file, if it has a set-up that was left out for lack of trust. */
  untrustedFile: string | null;
  /** Whether that file has a clean-up. */
  hasUntrustedCleanup: boolean;
}

export interface IReceiver {
  kind: 'command' | 'webhook';
  target: string;
}

/** Makes a pattern of a file in a subfolder mean from the repository's top what it would in a `.gitignore` there. */
function fromTop(pattern: string, subfolder: string): string {
  if (subfolder === '') return pattern;
  const [, negation = '', rest = ''] = /^(!?)\/?(.*)$/s.exec(pattern) ?? [];
  return `${negation}/${subfolder.replace(/[*?[\\]/g, '\\$&')}/${/\/./.test(pattern) ? '' : '**/'}${rest}`;
}

/** The configuration files, as a feature of the controller. They are read when they are needed, so an edit applies at once. */
export class Config implements IFeature, IConfigured {
  readonly handlers: Pick<IHandlers, keyof typeof CONFIG_COMMANDS> = {
    config: async ({ workspaceRoot, profile }) => this.#describe(await this.#authorize(workspaceRoot), profile),
    'config-trust': (request) => this.#trust(request),
    'config-proposal': async ({ workspaceRoot }) => {
      const { path } = this.#files.ofProject(await this.#authorize(workspaceRoot));
      return { path, text: proposeConfig(dirname(path)) };
    },
    'config-schema': async () => z.toJSONSchema(ConfigFileSchema, { io: 'input', target: 'draft-07' }),
    'run-defaults': (request) => this.#runDefaults(request),
  };
  readonly #services: IConfigServices;
  readonly #files = new ConfigFiles();
  readonly #records: TrustRecords;

  constructor(services: IConfigServices) {
    this.#services = services;
    this.#records = new TrustRecords(services.store);
  }

  start(): Promise<void> {
    return this.#records.load();
  }

  async denialsFor(workspaceRoot: string, env: IEnvironment): Promise<string[]> {
    await this.#records.keepDenials(this.#files.ofProject(workspaceRoot));
    return [...this.#records.denialsOf(workspaceRoot), ...denialsIn(this.#files.ofUser(env))];
  }

  /** A file that cannot be read gives none, since this is asked when a turn has already spent its tokens. */
  pricesFor(workspaceRoot: string, env: IEnvironment): IPrices {
    try {
      const tables = this.#read(workspaceRoot, env).map((source) => layerOf(source, 'prices') as IPrices);
      return Object.assign({}, ...tables.reverse());
    } catch {
      return {};
    }
  }

  /** Who is told of the workspace's jobs. The project's file and the user's both count. */
  receiversFor(workspaceRoot: string, env: IEnvironment): IReceiver[] {
    return this.#read(workspaceRoot, env).flatMap((source) =>
      usableSettings(source, 'notify').map(({ name, value }) => ({
        kind: name as IReceiver['kind'],
        target: name === 'webhook' ? expandVariables(String(value), env, source.path) : String(value),
      })),
    );
  }

  forWorktree(workspaceRoot: string): IWorktreeConfig {
    const sources = this.#read(workspaceRoot);
    const [project] = sources;
    const lists = (name: string): string[][] =>
      sources.map((each) => valuesNamed(usableSettings(each, 'worktree'), name));
    const strongest = (name: string): string[] => lists(name).find((values) => values.length > 0) ?? [];
    const subfolder = relative(projectFolders(workspaceRoot).at(-1) ?? '', dirname(project.path));
    const isWithheld = (setting: ISetting): boolean => setting.section === 'worktree' && grantsRight(setting);
    return {
      include: [...(lists('include')[1] ?? []), ...(lists('include')[0] ?? []).map((each) => fromTop(each, subfolder))],
      setup: strongest('setup'),
      cleanup: strongest('cleanup'),
      portVariables: strongest('portVariables'),
      timeoutMs: 1000 * Number(strongest('timeout')[0] ?? DEFAULT_TIMEOUT_SECONDS),
      untrustedFile: !project.isTrusted && project.settings.some(isWithheld) ? project.path : null,
      hasUntrustedCleanup:
        !project.isTrusted && project.settings.some((each) => isWithheld(each) && each.name === 'cleanup'),
    };
  }

  #authorize(workspaceRoot: string): Promise<string> {
    return authorizeWorkspace(this.#services.allowedRoots, workspaceRoot);
  }

  #read(
    workspaceRoot: string,
    env: IEnvironment = this.#services.registry.environments.current,
  ): [project: IWeighedSource, user: IWeighedSource] {
    const project = this.#files.ofProject(workspaceRoot);
    const user = this.#files.ofUser(env);
    const isTrusted = project.exists && this.#records.trustedDigestOf(project) === rightsDigestOf(project);
    return [
      { ...project, isTrusted },
      { ...user, isTrusted: true },
    ];
  }

  #describe(workspaceRoot: string, profile?: string, sources = this.#read(workspaceRoot)): IProjectConfig {
    const [project] = sources;
    const present = denialsIn(project);
    const lifted = this.#records.denialsOf(workspaceRoot).filter((rule) => !present.includes(rule));
    const kept = lifted.map(
      (value): IConfigValue => ({
        key: 'rules.deny',
        value,
        scope: 'project',
        file: project.path,
        line: null,
        state: 'kept',
        needsTrust: true,
      }),
    );
    const hasRights = project.settings.some(grantsRight);
    const isSettled = lifted.length === 0 && (project.isTrusted || !hasRights);
    const wasTrusted = this.#records.trustedDigestOf(project) !== null;
    return {
      files: sources.map(({ scope, path, exists }) => ({ scope, path, exists })),
      values: [...listValues(sources, profile && profileSection(sources, profile)), ...kept],
      trust: isSettled ? (hasRights ? 'trusted' : 'not-needed') : wasTrusted || !hasRights ? 'changed' : 'untrusted',
      digest: digestOf(project.path, rightsDigestOf(project), lifted),
    };
  }

  async #trust({ workspaceRoot: given, expectedDigest, revoke }: IHqRequest<'config-trust'>): Promise<IProjectConfig> {
    const workspaceRoot = await this.#authorize(given);
    const sources = this.#read(workspaceRoot);
    const [project] = sources;
    if (expectedDigest !== undefined && expectedDigest !== this.#describe(workspaceRoot, undefined, sources).digest)
      throw new HqError(
        'JG_AGENT_HQ_ACTION_CONFLICT',
        `${project.path} has changed since it was shown. Look at it again.`,
        { reason: 'changed' },
      );
    await (revoke ? this.#records.revoke(project) : this.#records.trust(workspaceRoot, project));
    return this.#describe(workspaceRoot);
  }

  async #runDefaults(request: IHqRequest<'run-defaults'>): Promise<IHqResult<'run-defaults'>> {
    const read = this.#read(await this.#authorize(request.workspaceRoot));
    const [project] = read;
    const sources = request.withoutRights ? read.map((each) => ({ ...each, isTrusted: false })) : read;
    const profile = request.profile && profileSection(sources, request.profile);
    const layers = (section: string): IRunLayer[] =>
      sources.map((source): IRunLayer => {
        const { env, mcpServers, ...layer } = layerOf(source, section);
        return {
          ...layer,
          ...expandVariables({ env, mcpServers }, this.#services.registry.environments.current, source.path),
        };
      });
    const settingsOf = (section: string): ISetting[] => sources.flatMap((source) => usableSettings(source, section));
    const ofProfile = profile ? settingsOf(profile) : [];
    const withheld = project.settings
      .filter((each) => !project.isTrusted && grantsRight(each) && ['run', 'rules', profile].includes(each.section))
      .map(({ section, name }) => `${section}.${name}`);
    const keys = [...new Set(withheld)].join(', ');
    const advice = 'Run "jg-agent-hq config trust".';
    // A profile that is half applied could give a run more rights than was meant, or the wrong agent.
    if (withheld.some((key) => key.startsWith('profiles.')))
      throw new HqError(
        'JG_AGENT_HQ_ACCESS_DENIED',
        `${project.path} is not trusted as it is now, so its profile ${request.profile} cannot be used. ${advice}`,
      );
    return {
      profile: profile ? layers(profile) : [],
      defaults: layers('run'),
      rules: {
        allow: valuesNamed([...settingsOf('rules'), ...ofProfile], 'allow'),
        deny: valuesNamed(ofProfile, 'deny'),
        unmatched: valuesNamed([...ofProfile, ...settingsOf('rules')], 'unmatched')[0] as IRules['unmatched'],
      },
      warning: keys ? `${project.path} is not trusted as it is now, so this is left out: ${keys}. ${advice}` : null,
    };
  }
}
