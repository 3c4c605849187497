import { homedir } from 'node:os';
import { ignore } from '../../../shared/base/async.ts';
import { keepRecent } from '../../../shared/base/recent.ts';
import { cutText } from '../../../shared/base/text.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { IApprovalKind, IApprovalPresentation, IApprovalResponse } from '../../contracts/threads/approvals.ts';
import type { IDenial } from '../../contracts/threads/denials.ts';
import type { IProviderSession } from '../../providers/port.ts';
import { DENIAL_PREFIX, type IToolCall } from '../../providers/port-denials.ts';
import { denialCannotHold } from '../../providers/tool-names.ts';
import type { IEffectOf } from './ledger/effects.ts';
import type { IRuling } from './ledger/evidence-types.ts';
import type { IRulePlace, IRuleSubject } from './rules/judge.ts';
import { findDenial, judge } from './rules/judge.ts';
import { toRuling } from './rules/ruling.ts';
import type { IActionServices } from './services.ts';

const LISTED_DENIALS = 64;
const TITLE_CHARACTERS = 1000;
const REMEMBERED_TURNS = 4;

/**
 * Whether a reply to an approval keeps something from running. Skipping a question or a form does not count as a
 * denial.
 */
export function isDenial(
  kind: IApprovalKind,
  { options }: IApprovalPresentation,
  response: IApprovalResponse,
): boolean {
  if (kind === 'question' || kind === 'elicitation') return false;
  if (response.kind === 'option')
    return options?.find(({ id }) => id === response.optionId)?.kind.startsWith('reject') ?? false;
  return 'decision' in response && (response.decision === 'decline' || response.decision === 'cancel');
}

/** Enforces one session's denials, and keeps the list of what each turn was denied. */
export class SessionDenials {
  readonly place: IRulePlace;
  readonly #services: IActionServices;
  readonly #effect: IEffectOf<'open'>;
  readonly #env: IEnvironment;
  /** The configuration's denials, as they were last read. */
  #configured: string[] = [];
  readonly #byTurn = new Map<string, IDenial[]>();

  constructor(services: IActionServices, effect: IEffectOf<'open'>, env: IEnvironment) {
    this.#services = services;
    this.#effect = effect;
    this.#env = env;
    const { request, place } = effect;
    this.place = {
      workspaceRoot: request.workspaceRoot,
      projectRoot: place.workspaceRoot,
      home: env.HOME || homedir(),
    };
  }

  /** Has the provider enforce the thread's current denials and those in `more`. It throws if the provider cannot, or a configuration file cannot be read. */
  async enforce(native: IProviderSession, more: readonly string[] = []): Promise<void> {
    await this.#readConfigured();
    const rules = [...more, ...(await this.#inForce())];
    if (rules.length === 0) return native.liftDenials?.();
    if (native.enforceDenials) return native.enforceDenials(rules);
    throw denialCannotHold(this.#effect.provider, rules[0], 'we hear only of the calls that it chooses to ask about');
  }

  /** The rule that denies a call, if one does, with what to tell the model. A call that cannot be checked is denied. */
  async check(call: IToolCall): Promise<{ rule: string | null; reason: string } | null> {
    try {
      const rule = findDenial(await this.#inForce(), { ...call, ...this.place });
      return rule ? { rule, reason: `${DENIAL_PREFIX} "${rule}". Do not try to do the same another way.` } : null;
    } catch (error) {
      this.#services.log('A call could not be checked against the denials', error);
      return { rule: null, reason: `${DENIAL_PREFIX}s, which could not be checked.` };
    }
  }

  /** The denial that covers a pending approval, if one does. The denial may have been added after the agent asked. */
  async denying(subject: IRuleSubject): Promise<string | undefined> {
    return judge([{ deny: await this.#inForce() }], subject)?.rule;
  }

  /** The reply that records a call as declined by a rule. */
  ruling(approvalId: string, rule: string | null): IRuling {
    const response = { kind: 'decision', decision: 'decline' } as const;
    return toRuling(this.#services.store.actionKey, { threadId: this.#effect.threadId, approvalId, response }, rule);
  }

  note(turnId: string | null, denial: IDenial): void {
    if (turnId === null) return;
    const listed = { ...denial, title: cutText(denial.title, TITLE_CHARACTERS).toWellFormed() };
    const denials = [...(this.#byTurn.get(turnId) ?? []), listed].slice(0, LISTED_DENIALS);
    keepRecent(this.#byTurn, turnId, denials, REMEMBERED_TURNS);
  }

  of(turnId: string): IDenial[] {
    return this.#byTurn.get(turnId) ?? [];
  }

  /** The configuration's denials. While a file cannot be read, as in the middle of an edit, its last ones hold. */
  async configured(): Promise<string[]> {
    await this.#readConfigured().catch(ignore);
    return this.#configured;
  }

  async #readConfigured(): Promise<void> {
    this.#configured = await this.#services.hooks().config.denialsFor(this.#effect.place.workspaceRoot, this.#env);
  }

  async #inForce(): Promise<string[]> {
    const { store, rules } = this.#services;
    const { denials } = await store.call('readAgentRights', this.#effect.threadId);
    return [...(rules.current.deny ?? []), ...(await this.configured()), ...denials];
  }
}
