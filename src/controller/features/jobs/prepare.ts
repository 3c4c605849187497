// Checks some work, and turns it into the jobs that are to be recorded. Nothing is started or changed here.

import { basename, extname } from 'node:path';
import { conflict, invalidRequest, nullIfNotFound } from '../../../shared/base/errors.ts';
import { parseInput } from '../../../shared/base/parse.ts';
import { cutText } from '../../../shared/base/text.ts';
import { sha256 } from '../../../shared/node/hash.ts';
import type { IThreadChoices } from '../../client/run-choices.ts';
import { withLayers } from '../../client/run-choices.ts';
import { isUuid } from '../../client/sdk/channel.ts';
import type { HqClient } from '../../client/sdk/client.ts';
import { validateChecks } from '../../client/workflows/checks.ts';
import { nameAgent } from '../../contracts/jobs/job-state.ts';
import type { IJobLimits, IJobOptions, IWork } from '../../contracts/jobs/options.ts';
import { JOB_LIMITS } from '../../contracts/limits.ts';
import { ThreadNameSchema } from '../../contracts/primitives.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import type { IWorktreeOption } from '../../contracts/worktrees/worktrees.ts';
import { authorizeWorkspace, resolveInside, sealSetup } from '../../core/index.ts';
import { toName } from '../../core/store.ts';
import type { IAgentScope } from './agents.ts';
import { AgentResolver } from './agents.ts';
import type { IEntry } from './backlog/backlog.ts';
import { formatOf, readBacklog } from './backlog/backlog.ts';
import { BacklogError } from './backlog/fields.ts';
import { nameFrom } from './names.ts';
import type { IJobServices } from './services.ts';
import { ownClient } from './services.ts';
import type { IAgentOption, IJobRecord, IJobSpec } from './store/records.ts';
import type { IJobDraft, IPreparedWork } from './store/starting.ts';

export type IUnrecordedWork = Omit<IPreparedWork, 'environmentKey'> & {
  /** Says what was left out of the configuration for lack of trust. */
  warning: string | null;
  /** For a batch: the line of each draft's entry. */
  lines: number[];
};

type IDraftFields = Pick<IJobDraft, 'name' | 'title' | 'spec'> & Partial<IJobDraft>;

class Preparation {
  readonly #scope: IAgentScope;
  readonly #agents: AgentResolver;
  readonly #budget: IJobLimits | undefined;

  constructor(scope: IAgentScope, budget: IJobLimits | undefined) {
    this.#scope = scope;
    this.#agents = new AgentResolver(scope);
    this.#budget = budget;
  }

  async single(work: IWork<'job'>): Promise<IJobDraft> {
    const { thread, services, workspaceRoot } = this.#scope;
    const { prompt, skill, files, outputSchema, checks = [] } = work;
    const spec = { ...this.#spec(), prompt, skill, files, outputSchema, thread: thread?.id ?? work.thread };
    const { worktree, checkpoints } = this.#configured(work.worktree);
    const title = titleOf(prompt ?? `/${skill}`);
    const draft = await this.#draft({ name: thread?.name ?? work.thread ?? (nameFrom(title) || 'job'), title, spec });
    const { provider, account } = draft.agents[0] as IAgentOption;
    if (thread && (provider !== thread.provider || account !== (thread.account ?? null)))
      throw conflict(
        `Thread ${thread.name} is on ${nameAgent({ provider: thread.provider, account: thread.account ?? null, model: null })}. Use that, or hand it off first.`,
      );
    if (thread) return draft;
    if (worktree) await services.worktrees.plan(workspaceRoot, worktree);
    else if (checks.length > 0 && checkpoints === undefined) spec.checkpoints = await this.#checkpointsIfPossible();
    return draft;
  }

  async comparison(work: IWork<'comparison'>): Promise<IJobDraft[]> {
    const { prompt, skill, files, outputSchema, settings } = work;
    const spec = { ...this.#spec(), prompt, skill, files, outputSchema, worktree: await this.#worktreeOfEach() };
    const drafts: IJobDraft[] = [];
    for (const agent of work.agents) {
      const draft = await this.#draft({ name: '', title: titleOf(prompt ?? `/${skill}`), spec }, agent);
      const { provider } = draft.agents[0] as IAgentOption;
      const ordinal = drafts.filter(({ agents }) => agents[0]?.provider === provider).length + 1;
      const name = `${toName(provider).slice(0, 12)}${ordinal > 1 ? `-${ordinal}` : ''}`;
      drafts.push({ ...draft, name, entryKey: String(drafts.length) });
    }
    if (settings?.model && new Set(drafts.map(({ agents }) => agents[0]?.provider)).size > 1)
      throw invalidRequest('A model belongs to one provider. Name it with that, as in claude/MODEL.');
    return drafts;
  }

  async batch(work: IWork<'batch'>, entries: IEntry[]): Promise<IJobDraft[]> {
    const shared = { ...this.#spec(), worktree: await this.#worktreeOfEach() };
    const drafts: IJobDraft[] = [];
    for (const { name, entryKey, prompt, needs, retries, line, ...entry } of entries) {
      const checks = [...new Set([...(work.checks ?? []), ...entry.checks])];
      const fields = {
        name,
        entryKey,
        needs,
        checks,
        title: titleOf(prompt),
        fingerprint: sha256(prompt),
        limits: lowerOf(work.limits, entry.limits),
      };
      const drafting = this.#draft(
        { ...fields, ...(retries !== undefined && { retries }), spec: { ...shared, prompt } },
        entry.agent,
      );
      drafts.push(
        await drafting.catch((error: Error) =>
          Promise.reject(entry.agent ? new BacklogError(line, error.message) : error),
        ),
      );
    }
    return drafts;
  }

  async plan({
    directory,
    milestones,
    skill,
    outputSchema,
    checks = [],
    worktree,
    retries = 0,
  }: IWork<'plan'>): Promise<IJobDraft> {
    const { hq, services, workspaceRoot } = this.#scope;
    validateChecks(checks);
    const { directory: real } = await hq.plans.at(directory).status();
    if (worktree) await services.worktrees.plan(workspaceRoot, worktree);
    const checkpoints = worktree ? undefined : await this.#checkpointsIfPossible();
    const spec = { ...this.#spec(), checkpoints, milestones, skill, outputSchema };
    const plan = { directory: real, completedIds: [], blocker: null };
    return this.#draft({
      name: nameFrom(`plan ${basename(real).replace(/^plans?\b/i, '')}`),
      title: `The plan in ${real}`,
      spec,
      plan,
      retries,
    });
  }

  /** Checkpoints show whether the agent changed the tests. They need a Git repository. */
  #checkpointsIfPossible(): Promise<true | undefined> {
    return this.#scope.services.worktrees.plan(this.#scope.workspaceRoot, false).then(
      () => true,
      () => undefined,
    );
  }

  #spec(): IJobSpec {
    const { profile, rules, worktree, checkpoints, metadata, env, mcpServers } = this.#scope.options;
    return sealSetup(this.#scope.services.store.actionKey, {
      profile,
      rules,
      worktree,
      checkpoints,
      metadata,
      env,
      mcpServers,
    });
  }

  #configured(worktree: IWorktreeOption | undefined): IThreadChoices {
    const { layers, options } = this.#scope;
    return withLayers({ settings: {}, choices: { worktree, checkpoints: options.checkpoints }, setup: {} }, layers, '')
      .choices;
  }

  /** Jobs that start hours apart start from the same commit, whatever the person checks out meanwhile. */
  async #worktreeOfEach(): Promise<IWorktreeOption> {
    const { services, workspaceRoot, options } = this.#scope;
    const wanted = this.#configured(options.worktree ?? true).worktree;
    const own = typeof wanted === 'object' ? wanted : {};
    if (!wanted || own.branch) throw invalidRequest('Each of these jobs gets a worktree and a branch of its own.');
    const plan = await services.worktrees.plan(workspaceRoot, wanted);
    return (own.base ?? own.withChanges ?? own.fromThreadId) ? own : { ...own, base: plan?.baseCommit };
  }

  async #draft(fields: IDraftFields, agent?: string): Promise<IJobDraft> {
    const {
      checks = [],
      retries = JOB_LIMITS.defaultRetries,
      limits = {},
      waitForQuota = false,
      fallback = [],
    } = this.#scope.options;
    const agents: IAgentOption[] = [];
    for (const name of [agent, ...fallback]) {
      const option = await this.#agents.resolve(name);
      await this.#agents.requireMeasurable(option, fields.limits ?? limits, this.#budget);
      if (!agents.some((each) => nameAgent(each) === nameAgent(option))) agents.push(option);
    }
    return { needs: [], entryKey: '', fingerprint: '', checks, retries, limits, waitForQuota, agents, ...fields };
  }
}

function titleOf(prompt: string): string {
  return cutText(prompt.trim().split('\n', 1)[0]?.trim() ?? '', 200);
}

/** A backlog's entry can lower the limits that the person gave, and never raise them. */
function lowerOf(given: IJobLimits = {}, own: IJobLimits): IJobLimits {
  const lowered = Object.entries(own).map(([key, value = 0]) => [
    key,
    Math.min(value, given[key as keyof IJobLimits] ?? value),
  ]);
  return { ...given, ...Object.fromEntries(lowered) };
}

async function findContinued(hq: HqClient, work: IWork): Promise<IManagedThread | null> {
  if (work.kind !== 'job' || work.thread === undefined) return null;
  if (isUuid(work.thread)) return (await hq.threads.get(work.thread)).read();
  const thread = await (
    await hq.threads.get(parseInput(ThreadNameSchema, work.thread, "thread's name")).catch(nullIfNotFound)
  )?.read();
  return thread && !thread.worktree?.isRemoved ? thread : null;
}

export async function prepareWork(services: IJobServices, givenRoot: string, work: IWork): Promise<IUnrecordedWork> {
  const authorized = await authorizeWorkspace(services.allowedRoots, givenRoot);
  await using hq = await ownClient(services, authorized);
  const options: IJobOptions = work;
  for (const path of ('files' in work && work.files) || [])
    await resolveInside(services.attachmentRoots, path, `attachment ${path}`);
  const thread = await findContinued(hq, work);
  const workspaceRoot = thread?.workspaceRoot ?? authorized;
  // A plan's threads take nothing from the configuration's defaults for runs.
  const config = work.kind === 'plan' ? null : await hq.config.runDefaults({ workspaceRoot, profile: options.profile });
  const layers = [...(config?.profile ?? []), ...((!thread && config?.defaults) || [])];
  const budget = 'budget' in work ? work.budget : undefined;
  const preparation = new Preparation({ services, hq, workspaceRoot, options, layers, thread }, budget);
  const common = { workspaceRoot, warning: config?.warning ?? null, lines: [], batch: null };
  if (work.kind === 'job') return { ...common, drafts: [await preparation.single(work)] };
  if (work.kind === 'plan') return { ...common, drafts: [await preparation.plan(work)] };
  const { kind, name } = work;
  if (kind === 'comparison') {
    const drafts = await preparation.comparison(work);
    const fields = {
      name: name ?? (nameFrom(drafts[0]?.title ?? '', 20) || 'best'),
      source: null,
      concurrency: drafts.length,
      isContinued: null,
    };
    return { ...common, drafts, batch: { ...fields, kind, budget: budget ?? {} } };
  }
  const { source = null, concurrency = 1 } = work;
  try {
    const entries = readBacklog(work.backlog, work.format ?? formatOf(source, work.backlog));
    const fields = {
      name: name ?? (nameFrom(basename(source ?? '', extname(source ?? ''))) || 'batch'),
      source,
      concurrency,
    };
    const batch = {
      ...fields,
      kind,
      budget: budget ?? {},
      isContinued: name ? 'by-name' : source ? 'by-source' : null,
    } as const;
    return { ...common, batch, drafts: await preparation.batch(work, entries), lines: entries.map(({ line }) => line) };
  } catch (error) {
    if (!(error instanceof BacklogError)) throw error;
    throw invalidRequest(
      `${source ? `${source}:${error.line}` : `Line ${error.line} of the backlog`}: ${error.message} Nothing was started.`,
    );
  }
}

/** Throws unless what a job's agents spend can be held against these new limits. */
export async function requireMeasurable(
  services: IJobServices,
  { workspaceRoot, threadId, internal }: IJobRecord,
  limits: IJobLimits | undefined,
): Promise<void> {
  await using hq = await ownClient(services, workspaceRoot);
  const thread = threadId ? await (await hq.threads.get(threadId)).read() : null;
  const resolver = new AgentResolver({ services, hq, workspaceRoot, options: {}, layers: [], thread });
  for (const agent of internal.agents) await resolver.requireMeasurable(agent, limits);
}
