// Verifies Cloudflare Turnstile tokens.

import { HubError } from '../../contracts/index.ts';
import type { IChallenge } from '../../core/index.ts';

export const CHALLENGE_ORIGIN = 'https://challenges.cloudflare.com';
const TIMEOUT_MS = 10_000;

interface IVerdict {
  success?: boolean;
  hostname?: string;
  action?: string;
  cdata?: string;
}

/** Throws unless Turnstile issued the token for this hub, this action and this browser. */
export async function checkChallenge(
  { secret, verifyUrl = `${CHALLENGE_ORIGIN}/turnstile/v0/siteverify` }: IChallenge,
  token: string | null | undefined,
  expected: Required<Omit<IVerdict, 'success'>>,
): Promise<void> {
  const ask = async (response: string): Promise<IVerdict> => {
    const body = new URLSearchParams({ secret, response });
    return (
      await fetch(verifyUrl, { method: 'POST', body, signal: AbortSignal.timeout(TIMEOUT_MS) })
    ).json() as IVerdict;
  };
  const verdict = token ? await ask(token).catch((): IVerdict => ({})) : {};
  if (!verdict.success || Object.entries(expected).some(([name, value]) => verdict[name as keyof IVerdict] !== value))
    throw new HubError('registration_challenge', 'The security check failed. Try it again.');
}
