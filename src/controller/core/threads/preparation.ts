import { conflict, HqError, invalidRequest } from '../../../shared/base/errors.ts';
import type { ISessionUse } from '../../contracts/threads/action-declaration.ts';
import { traitsOf } from '../../contracts/threads/action-declaration.ts';
import type { IAction, IActionCommand, IActionCommandOf } from '../../contracts/threads/actions.ts';
import type { IPreparedInput } from '../../contracts/threads/inputs.ts';
import { findPrivilegedSetup } from '../../contracts/threads/setup-rights.ts';
import type { IManagedThread } from '../../contracts/threads/threads.ts';
import { readOffer, requireOperation, unsupported } from '../../providers/capabilities.ts';
import { previewSkill } from '../../providers/skills.ts';
import { fileScopeOf, readAttachments } from './attachments.ts';
import { checkInput, checkSettings, type IOfferingProvider } from './input-checks.ts';
import type { IPreparedCommand } from './ledger/admission.ts';
import { OPEN_STATES } from './ledger/threads.ts';
import { checkResponse, isRefusal } from './responses.ts';
import { exactRules } from './rules/judge.ts';
import { sealSetup } from './sealed-setup.ts';
import type { IActionServices } from './services.ts';
import { checkSetup } from './setup-checks.ts';
import type { ThreadSession } from './thread-session.ts';
import { authorizeWorkspace } from './workspace.ts';

/**
 * Runs the checks before an action's admission that need the file system, a provider or a live session. The ledger runs
 * the other checks.
 */
export class Preparation {
  readonly #services: IActionServices;
  readonly #sessions: ReadonlyMap<string, ThreadSession>;

  constructor(services: IActionServices, sessions: ReadonlyMap<string, ThreadSession>) {
    this.#services = services;
    this.#sessions = sessions;
  }

  /**
   * Checks an action, and returns its command with the values that the checks computed, ready for the ledger to admit.
   */
  async prepare({ id, command }: IAction): Promise<IPreparedCommand> {
    const { store, allowedRoots, registry, threadEnvironments } = this.#services;
    const { files, access } = this.#services.hooks();
    if (command.kind === 'thread-create') {
      const workspaceRoot = await authorizeWorkspace(allowedRoots, command.workspaceRoot);
      const { worktree = false, checkpoints } = command;
      const worktreePlan = worktree || checkpoints ? await files.plan(workspaceRoot, worktree) : undefined;
      const provider = await this.#providerFor(command.provider, command);
      await checkSetup(registry, provider, command);
      const settings = await checkSettings(provider, command.settings);
      return {
        ...sealSetup(store.actionKey, command),
        workspaceRoot,
        worktreePlan,
        settings,
        account: this.#accountFor(command.provider),
      };
    }
    if (command.kind === 'thread-update') return this.#update(command);
    if (command.kind === 'thread-adopt') return this.#adopt(command);
    if (!('threadId' in command)) {
      await this.#providerFor(command.provider, command);
      return { ...command, account: this.#accountFor(command.provider) };
    }
    if (command.kind === 'reply') return this.#reply(command);
    if (command.kind === 'thread-rules-set') await this.#sessions.get(command.threadId)?.acceptRules(command.rules);
    const { needs, sessionUse } = traitsOf(command.kind) ?? {};
    if (needs === 'nothing') return command as IPreparedCommand;

    // Wait for a session that is ending, so that the caller is told that the thread is closed, and no input is written
    // to a dead process.
    const session = this.#sessions.get(command.threadId);
    if (session?.isEnding) await session.ended;
    const thread = await store.call('readThread', command.threadId);
    if (needs === 'files') {
      if (thread.state === 'closing') await session?.ended;
      return command as IPreparedCommand;
    }
    if (command.kind === 'thread-handoff') {
      // Work stays under its account, where the new provider can have one, unless another is chosen.
      const own = registry.check(command.provider).factory.homeVariable && thread.account;
      return registry.environments.asAccount(command.account ?? own, () => this.#handoff(command, thread, session));
    }
    if (command.kind === 'queue-resume' || (command.kind === 'thread-rename' && !session)) return command;
    const isOpening = ['thread-resume', 'thread-recover', 'thread-fork'].includes(command.kind);
    const findProvider = (): Promise<IOfferingProvider> => this.#providerFor(thread.provider, command);
    const provider = await (isOpening
      ? registry.environments.as(threadEnvironments.forOpening(thread), findProvider)
      : threadEnvironments.asThread(thread, findProvider));
    await this.#requireFree(thread, sessionUse);
    switch (command.kind) {
      case 'message':
      case 'queue':
        await authorizeWorkspace(allowedRoots, thread.workspaceRoot);
        await access.requireUnsent(thread, id);
        if (findPrivilegedSetup(command))
          await threadEnvironments.asThread(thread, () => checkSetup(registry, provider, command));
        return { ...sealSetup(store.actionKey, command), input: await this.#input(command, thread, provider) };
      case 'thread-resume':
      case 'thread-recover':
        await authorizeWorkspace(allowedRoots, thread.workspaceRoot);
        if (thread.state === 'closing') await session?.ended;
        return {
          ...command,
          settings: { ...command.settings, ...(await checkSettings(provider, command.settings, thread.settings)) },
        };
      case 'thread-fork':
        await authorizeWorkspace(allowedRoots, thread.workspaceRoot);
        if (!thread.worktree || thread.worktree.isRemoved) return command;
        return { ...command, worktreePlan: await files.plan(thread.workspaceRoot, { fromThreadId: thread.id }) };
      default:
        return command;
    }
  }

  async #handoff(
    command: IActionCommandOf<'thread-handoff'>,
    source: IManagedThread,
    session: ThreadSession | undefined,
  ): Promise<IPreparedCommand> {
    const { store, registry, allowedRoots } = this.#services;
    await authorizeWorkspace(allowedRoots, source.workspaceRoot);
    const provider = await this.#providerFor(command.provider, command);
    await checkSetup(registry, provider, command);
    const settings = await checkSettings(provider, command.settings);
    await this.#requireFree(source, 'input');
    if (source.state === 'closing') await session?.ended;
    return { ...sealSetup(store.actionKey, command), settings, account: this.#accountFor(command.provider) };
  }

  /** The named account that the present request has chosen. It throws if the provider cannot run under one. */
  #accountFor(provider: string): string | undefined {
    const { registry } = this.#services;
    const { account } = registry.environments;
    if (account && !registry.check(provider).factory.homeVariable) throw unsupported(provider, 'named accounts');
    return account;
  }

  async #update(command: IActionCommandOf<'thread-update'>): Promise<IPreparedCommand> {
    const { store, registry, threadEnvironments } = this.#services;
    if (findPrivilegedSetup(command)) {
      const thread = await store.call('readThread', command.threadId);
      await threadEnvironments.asThread(thread, async () =>
        checkSetup(registry, await this.#providerFor(thread.provider, command), command),
      );
    }
    return sealSetup(store.actionKey, command);
  }

  async #adopt(command: IActionCommandOf<'thread-adopt'>): Promise<IPreparedCommand> {
    const { allowedRoots } = this.#services;
    const { access } = this.#services.hooks();
    await this.#providerFor(command.provider, command);
    const { workspaceRoot, name: title, preview } = await access.findAdoptable(command);
    const account = this.#accountFor(command.provider);
    return {
      ...command,
      workspaceRoot: await authorizeWorkspace(allowedRoots, workspaceRoot),
      title,
      preview,
      account,
    };
  }

  async #requireFree({ provider, nativeId, state }: IManagedThread, use: ISessionUse | undefined): Promise<void> {
    // Opening a thread that is already open is left for the ledger to refuse, since its message is clearer.
    const isMoot = use !== 'input' && OPEN_STATES.includes(state);
    if (use && nativeId && !isMoot) await this.#services.hooks().access.requireFree({ provider, nativeId }, use);
  }

  async #providerFor(id: string, command: IActionCommand): Promise<IOfferingProvider> {
    const provider = await this.#services.registry.get(id);
    const offer = await readOffer(provider, this.#services.providerTimeoutMs);
    requireOperation(id, offer, command.kind);
    if ('rules' in command && command.rules) provider.validateRules?.(command.rules);
    return { id, provider, offer };
  }

  async #input(
    { input, settings: given, rules }: IActionCommandOf<'message' | 'queue'>,
    thread: IManagedThread,
    provider: IOfferingProvider,
  ): Promise<IPreparedInput> {
    const settings = await checkSettings(provider, given);
    const content =
      input.kind === 'text'
        ? { text: input.text }
        : await this.#skill(thread, provider, input.skillId, input.arguments);
    const files = await readAttachments(fileScopeOf(this.#services.attachmentRoots, thread), input.files);
    await checkInput(provider, { ...content, files, settings });
    const bound = files.map(({ bytes: _bytes, ...file }) => file);
    return {
      kind: input.kind,
      ...content,
      ...(bound.length > 0 && { files: bound }),
      ...(given && { settings }),
      ...(rules && { rules }),
    };
  }

  async #skill(
    thread: IManagedThread,
    { id: provider, offer }: IOfferingProvider,
    skillId: string,
    args: string | undefined,
  ): Promise<Pick<IPreparedInput, 'text' | 'skill'>> {
    requireOperation(provider, offer, 'skills');
    const session = this.#sessions.get(thread.id);
    const catalog = await session?.read((native, signal) => native.readSkills?.(signal));
    if (!catalog) throw await this.#services.store.call('explainState', thread.id).then(HqError.fromBody);
    const { state, skill, text } = previewSkill(catalog.rows, skillId, args);
    if (state === 'disabled') throw conflict(`The skill ${skill?.name} is disabled.`);
    if (!skill || text === null)
      throw new HqError(
        'JG_AGENT_HQ_NOT_FOUND',
        `Thread ${thread.name} has no skill ${skillId}. See skills, and skills-reload.`,
      );
    return { text, skill: { id: skill.id, name: skill.name, path: skill.path } };
  }

  async #reply(command: IActionCommandOf<'reply'>): Promise<IPreparedCommand> {
    const session = this.#sessions.get(command.threadId);
    const subject = session?.prompt(command.approvalId);
    // The approval is not pending. The ledger refuses the reply, and says why.
    if (!subject) return command;
    const response = await checkResponse(subject, command.response);
    const denial = isRefusal(subject.presentation, response) ? undefined : await session?.denialOf(subject);
    if (denial)
      throw conflict(`The rule "${denial}" denies this request, so nothing was allowed. Deny it, or lift the rule.`);
    const { digest } = subject.presentation;
    if ((command.expectedDigest ?? digest) !== digest && !isRefusal(subject.presentation, response)) {
      const message = `Approval ${command.approvalId} is not as it was shown, so nothing was allowed. Read it again.`;
      throw new HqError('JG_AGENT_HQ_ACTION_CONFLICT', message, { reason: 'stale-approval' });
    }
    const checked = { ...command, response, expectedDigest: digest };
    if (!command.isAlways) return checked;
    if (response.kind !== 'decision' || response.decision !== 'accept')
      throw invalidRequest('isAlways goes only with the decision "accept".');
    const newRules = exactRules(subject);
    if (!newRules) throw invalidRequest('No rule can stand for this request. Accept it once instead.');
    return { ...checked, newRules };
  }
}
