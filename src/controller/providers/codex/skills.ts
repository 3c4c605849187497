import { createHash } from 'node:crypto';
import { lstat, readdir, readFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { z } from 'zod';
import { decodeText } from '../../../shared/node/json-lines.ts';
import type { IInventory, IProviderSkill } from '../port-reads.ts';
import { countedMembers, knownMembers, optional, textOrNull } from '../wire.ts';
import type { CodexConnection } from './connection.ts';

const MAX_SKILL_FILE_BYTES = 1024 * 1024;

const NativeSkillSchema = z.object({
  name: z.string().min(1),
  description: textOrNull,
  path: z.string(),
  scope: textOrNull,
  enabled: z.boolean().catch(true),
  dependencies: optional(z.object({ tools: knownMembers(z.object({ type: z.string(), value: z.string() })) })),
});
const ListSchema = z.object({
  data: z.array(z.object({ skills: countedMembers(NativeSkillSchema), errors: knownMembers(z.unknown()) })),
});
const FrontMatterSchema = z.object({ name: z.string().trim().min(1), description: textOrNull });

function toSkill({
  name,
  description,
  path,
  scope,
  enabled,
  dependencies,
}: z.infer<typeof NativeSkillSchema>): IProviderSkill {
  const prerequisites = dependencies?.tools ?? null;
  return {
    name,
    description,
    argumentHint: null,
    kind: 'skill',
    path,
    scope,
    prerequisites,
    requiresExplicitInvocation: null,
    isEnabled: enabled,
    invocation: `$${name}`,
  };
}

/** Reads the skill in a folder. Null if it has no SKILL.md, and it throws if that file cannot be understood. */
async function readHostSkill(path: string): Promise<IProviderSkill | null> {
  const stats = await lstat(path).catch(() => null);
  if (!stats?.isFile()) return null;
  if (stats.size > MAX_SKILL_FILE_BYTES) throw new Error('The skill file is too large');
  const frontMatter = decodeText(await readFile(path)).match(/^\s*---[ \t]*\r?\n(.*?)\r?\n---/s)?.[1] ?? '';
  const { parse } = await import('yaml');
  return toSkill({
    ...FrontMatterSchema.parse(parse(frontMatter, { logLevel: 'error' })),
    path,
    scope: 'host',
    enabled: true,
    dependencies: undefined,
  });
}

/**
 * The extra skill folders from `codexExtraSkillRoots`. Codex is given them for each thread, and leaves their skills out
 * of its own list.
 */
export class ExtraSkillRoots {
  readonly #roots: readonly string[];

  constructor(roots: readonly string[]) {
    this.#roots = roots;
  }

  get capabilityRoots(): object[] | undefined {
    const selected = this.#roots.map((path) => ({
      id: this.#idOf(path),
      location: { type: 'environment', environmentId: 'local', path },
    }));
    return selected.length > 0 ? selected : undefined;
  }

  /** The path by which Codex loads a skill. For a plain path into one of these roots, it silently loads nothing. */
  nativePath(path: string): string {
    const root = this.#roots.find((each) => dirname(dirname(path)) === each);
    return root ? `skill://${this.#idOf(root)}${path}` : path;
  }

  async read(): Promise<IInventory<IProviderSkill>> {
    const found: IInventory<IProviderSkill> = { rows: [], unavailableCount: 0 };
    const countFailure = (): null => {
      found.unavailableCount++;
      return null;
    };
    for (const root of this.#roots) {
      for (const entry of (await readdir(root, { withFileTypes: true }).catch(countFailure)) ?? []) {
        const skill =
          entry.isDirectory() && (await readHostSkill(join(root, entry.name, 'SKILL.md')).catch(countFailure));
        if (skill) found.rows.push(skill);
      }
    }
    return found;
  }

  /**
   * A root's ID. A thread keeps the IDs that it started with, so they must not depend on the order of a later
   * controller's flags.
   */
  #idOf(root: string): string {
    return `hq-${createHash('sha256').update(root).digest('hex').slice(0, 12)}`;
  }
}

/** Lists a workspace's skills. A skill that Codex lists itself hides one of the same name in an extra root. */
export async function readSkills(
  connection: CodexConnection,
  cwd: string,
  extra: ExtraSkillRoots,
  forceReload: boolean,
): Promise<IInventory<IProviderSkill>> {
  const [reply, host] = await Promise.all([
    connection.request('skills/list', { cwds: [cwd], forceReload }),
    extra.read(),
  ]);
  const { data } = ListSchema.parse(reply);
  const native = data.flatMap(({ skills }) => skills.rows.map(toSkill));
  return {
    rows: [...native, ...host.rows.filter(({ name }) => !native.some((skill) => skill.name === name))],
    unavailableCount: data.reduce(
      (sum, { skills, errors }) => sum + skills.unavailableCount + errors.length,
      host.unavailableCount,
    ),
  };
}
