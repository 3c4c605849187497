// A thread is opened read-only, and given its sandbox just afterwards. There are two reasons for that:
// - Starting a thread that may write marks its project as trusted, for good, in the person's config.toml.
// - Only a named profile can hide a folder, but a thread saves that name, and the plain CLI then refuses to resume it.
//   A policy that is set later keeps the folder hidden, and drops the name.
//
// While a folder is hidden, Codex starts a sandbox for each file that it reads. So a new thread, which runs nothing until
// its first turn, gets the profile only after its start. That turn reads the instructions again, with the folder hidden.

import { mkdirSync, realpathSync } from 'node:fs';
import { dirname, isAbsolute, resolve } from 'node:path';
import { z } from 'zod';
import { askGit } from '../../../shared/node/git.ts';
import type { IApprovalResponse } from '../../contracts/threads/approvals.ts';
import { hiddenPaths } from '../hidden-paths.ts';
import type { ISessionRequest } from '../port.ts';
import { knownMembers, optional, optionalFlag, optionalText } from '../wire.ts';
import type { IConfigurationReplies } from './configuration.ts';
import type { CodexConnection } from './connection.ts';
import type { IAnswerable } from './requests.ts';
import { type IOpened, OpenedSchema } from './settings.ts';

const PROFILE = 'jg-agent-hq';
/**
 * The oldest Codex that is known to let an approved command write files while its sandbox hides a folder from the
 * agent. In 0.160 such a command could not write.
 */
const HIDING_VERSION = '0.177.3';
const BUILT_IN_MODES: Partial<Record<string, string>> = {
  ':read-only': 'read-only',
  ':workspace': 'workspace-write',
  ':danger-full-access': 'danger-full-access',
};

const ConfigSchema = z.object({
  sandbox_mode: optionalText,
  default_permissions: optionalText,
  projects: optional(z.record(z.string(), z.object({ trust_level: optionalText }))),
  sandbox_workspace_write: optional(
    z.object({
      writable_roots: knownMembers(z.string()),
      network_access: optionalFlag,
      exclude_tmpdir_env_var: optionalFlag,
      exclude_slash_tmp: optionalFlag,
    }),
  ),
});
type IConfig = z.infer<typeof ConfigSchema>;
const RequirementsSchema = z.object({
  requirements: z.object({
    allowedPermissionProfiles: z.unknown().optional(),
    allowedSandboxModes: optional(z.array(z.string())),
    defaultPermissions: optionalText,
  }),
});
const UpdatedSchema = z.object({ threadSettings: z.object({ sandboxPolicy: OpenedSchema.shape.sandbox }) });

export interface ISandboxPlan {
  /** The `config` for the request that opens the thread. */
  config: object;
  params: object;
  /** Gives the opened thread its sandbox. */
  apply(opened: IOpened): Promise<IOpened>;
}

const sandboxChecks = new WeakMap<CodexConnection, Promise<boolean>>();

/**
 * Whether Codex's sandbox can start on this machine. Where it cannot, only approved commands run, outside the sandbox.
 * Hiding a folder from the agent would force those into the sandbox too, where they would fail.
 */
function canSandbox(connection: CodexConnection): Promise<boolean> {
  const probe = (): Promise<boolean> =>
    connection
      .request('command/exec', { command: ['/bin/sh', '-c', ':'], cwd: '/', sandboxPolicy: { type: 'readOnly' } })
      .then(
        (reply) => (reply as { exitCode?: unknown }).exitCode === 0,
        () => false,
      );
  const check = sandboxChecks.get(connection) ?? probe();
  sandboxChecks.set(connection, check);
  return check;
}

/**
 * Codex's default sandbox mode: a thread may write once the person has said whether they trust its folder or its
 * repository.
 */
async function defaultMode({ projects = {} }: IConfig, { workspaceRoot, env }: ISessionRequest): Promise<string> {
  const isDecided = (path: string): boolean => projects[path]?.trust_level !== undefined;
  if (Object.keys(projects).length === 0) return 'read-only';
  if (isDecided(workspaceRoot)) return 'workspace-write';
  const common = await askGit(workspaceRoot, ['rev-parse', '--git-common-dir'], env);
  const root = common && dirname(realpathSync(resolve(workspaceRoot, common.trimEnd())));
  return root && isDecided(root) ? 'workspace-write' : 'read-only';
}

function policyFor(mode: string, options: IConfig['sandbox_workspace_write']): object {
  if (mode !== 'workspace-write') return { type: mode === 'danger-full-access' ? 'dangerFullAccess' : 'readOnly' };
  return {
    type: 'workspaceWrite',
    writableRoots: options?.writable_roots ?? [],
    networkAccess: options?.network_access ?? false,
    excludeTmpdirEnvVar: options?.exclude_tmpdir_env_var ?? false,
    excludeSlashTmp: options?.exclude_slash_tmp ?? false,
  };
}

/**
 * Creates the folders that an approved patch needs. When its sandbox hides a folder from the agent, Codex applies even
 * an approved patch inside the sandbox, where it cannot create them.
 */
export function makeApprovedFolders({ kind, presentation }: IAnswerable, response: IApprovalResponse): void {
  if (kind !== 'file' || response.kind !== 'decision' || !response.decision.startsWith('accept')) return;
  for (const path of presentation.files.filter(isAbsolute)) {
    try {
      mkdirSync(dirname(path), { recursive: true });
    } catch {
      // The patch then fails, and Codex says why.
    }
  }
}

export async function planSandbox(
  connection: CodexConnection,
  request: ISessionRequest,
  { stateRoot, configuration }: { stateRoot: string; configuration: IConfigurationReplies },
): Promise<ISandboxPlan> {
  const { settings } = request;
  // The daemon may have the thread open for a terminal, whose sandbox is not ours to change.
  if (connection.isShared && request.nativeId)
    return { config: {}, params: { sandbox: settings.sandbox }, apply: async (opened) => opened };
  const managed = RequirementsSchema.safeParse(configuration.requirements).data?.requirements;
  const { config } = z.object({ config: ConfigSchema }).parse(configuration.workspace);
  const named =
    settings.sandbox || config.sandbox_mode ? undefined : (config.default_permissions ?? managed?.defaultPermissions);
  const wanted =
    settings.sandbox ?? config.sandbox_mode ?? (named ? BUILT_IN_MODES[named] : await defaultMode(config, request));
  // Codex falls back to read-only where a policy forbids the mode that is configured.
  const mode =
    wanted && !settings.sandbox && managed?.allowedSandboxModes?.includes(wanted) === false ? 'read-only' : wanted;
  const isRecent = (connection.version ?? '').localeCompare(HIDING_VERSION, 'en', { numeric: true }) >= 0;
  const mayHide =
    isRecent && mode !== 'danger-full-access' && !managed?.allowedPermissionProfiles && (await canSandbox(connection));
  const isNew = !request.nativeId && !request.forkOf;
  const hidesLate = mayHide && mode && isNew;
  const filesystem = Object.fromEntries(hiddenPaths(stateRoot, request).map((path) => [path, 'deny']));
  // If the person uses a permission profile of their own, the hidden folder is added to it under the same name, so that
  // their CLI still knows the profile.
  const profiles = mode ? { [PROFILE]: { extends: ':read-only', filesystem } } : { [named ?? '']: { filesystem } };
  const change = mode
    ? { sandboxPolicy: policyFor(mode, named ? undefined : config.sandbox_workspace_write) }
    : { permissions: named };
  return {
    config: mayHide ? { permissions: profiles, default_permissions: mode ? PROFILE : named } : {},
    params: { permissions: mayHide && mode && !isNew ? PROFILE : ':read-only' },
    apply: async (opened: IOpened): Promise<IOpened> => {
      const threadId = opened.thread.id;
      const update = async (fields: object): Promise<unknown> => {
        const announced = connection.nextNotification('thread/settings/updated', threadId);
        await connection.request('thread/settings/update', { threadId, ...fields });
        return announced;
      };
      if (hidesLate) UpdatedSchema.parse(await update({ permissions: PROFILE }));
      return { ...opened, sandbox: UpdatedSchema.parse(await update(change)).threadSettings.sandboxPolicy };
    },
  };
}
