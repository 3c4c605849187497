// Chooses the method with which to call `authenticate`, and says what to do when there is none.
import { HqError } from '../../../shared/base/errors.ts';
import { cutText } from '../../../shared/base/text.ts';
import type { IEnvironment } from '../../../shared/node/environment.ts';
import type { INamedAgent } from './agents.ts';
import { dialectOf } from './dialects.ts';
import type { IAuthMethod, IHandshake } from './frames.ts';

/**
 * Matches the description of a sign-in method that opens a browser. The protocol marks only terminal methods as
 * interactive.
 */
const NEEDS_BROWSER = /oauth|browser|\bsso\b|device.code|(log|sign)[ -]?in with/i;
const VARIABLE_NAME = /\b[A-Z][A-Z\d]*(?:_[A-Z\d]+)+\b/g;
const MAX_LISTING = 400;

function needsPerson({ type = 'agent', _meta, id, name, description }: IAuthMethod): boolean {
  const isKnownType = type === 'agent' || type === 'env_var';
  const needsTerminal = _meta?.type === 'terminal' || _meta?.['terminal-auth'] !== undefined;
  return !isKnownType || needsTerminal || NEEDS_BROWSER.test([id, name, description].join(' '));
}

/** Whether a variable that the method names is set: `OPENAI_API_KEY` for the ID `openai-api-key`, for instance. */
function hasItsKey({ id, description, vars }: IAuthMethod, env: IEnvironment): boolean {
  const mentioned = description?.match(VARIABLE_NAME) ?? [];
  return [id.toUpperCase().replaceAll('-', '_'), ...mentioned, ...vars.map(({ name }) => name)].some(
    (name) => env[name],
  );
}

/**
 * Chooses a sign-in method. That is the configured method or, with none configured, the only method that needs no
 * person, or the only such method whose key is set.
 */
export function chooseAuthMethod(
  { authMethod }: INamedAgent,
  handshake: IHandshake,
  env: IEnvironment,
): string | undefined {
  const { authMethods } = handshake;
  if (authMethod !== undefined) {
    const wanted = authMethod.trim().toLowerCase();
    // The protocol forbids passing a terminal method to `authenticate`.
    return authMethods.find(({ id, type }) => id.toLowerCase() === wanted && type !== 'terminal')?.id;
  }
  if (dialectOf(handshake).signInReplacesAccount) return undefined;
  const unattended = authMethods.filter((method) => !needsPerson(method));
  const candidates = unattended.length === 1 ? unattended : unattended.filter((method) => hasItsKey(method, env));
  return candidates.length === 1 ? candidates[0]?.id : undefined;
}

export interface ISignInFacts {
  methods: readonly IAuthMethod[];
  /** The method that `authenticate` was called with, if it was. */
  tried: string | undefined;
  /** The agent's own explanation, free of credentials. */
  reason: string | undefined;
}

export function notSignedIn(
  { name, authMethod }: INamedAgent,
  { methods, tried, reason }: ISignInFacts,
  cause: unknown,
): HqError {
  const list = (some: readonly IAuthMethod[]): string =>
    cutText(some.map(({ id, name: label }) => (label ? `"${id}" (${label})` : `"${id}"`)).join(', '), MAX_LISTING);
  const usable = methods.filter(({ type }) => type !== 'terminal');
  const inTerminal = methods.filter(({ type }) => type === 'terminal');
  const isUnknown =
    authMethod !== undefined && !usable.some(({ id }) => id.toLowerCase() === authMethod.trim().toLowerCase());
  const sentences = [
    `${name} is not signed in, or its credentials were refused${reason ? ` (${reason})` : ''}.`,
    tried !== undefined && `Signing in with "${tried}" did not help.`,
    isUnknown && `Its authMethod, "${authMethod}", is not one that it can be asked to use.`,
    `Run it by hand and sign in${inTerminal.length > 0 ? ` with ${list(inTerminal)}` : ''}, then try again.`,
    usable.length > 0 &&
      `Or choose one of its methods: ${list(usable)}. Set its ID as "authMethod", beside "command" and "args", under acpAgents.${name} in ~/.config/jg-agent-hq/settings.json or the options of createAgentHq, and restart the controller.`,
  ];
  return new HqError('JG_AGENT_HQ_PROVIDER_SIGNED_OUT', sentences.filter(Boolean).join(' '), {
    cause,
    nativeRejection: true,
  });
}
