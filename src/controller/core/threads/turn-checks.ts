import { sha256 } from '../../../shared/node/hash.ts';
import { notSent } from '../../providers/cli-errors.ts';
import type { IAgentProvider, IProviderInput, IProviderInputFile, IProviderSession } from '../../providers/port.ts';
import { fileScopeOf } from './attachments.ts';
import { loadInput } from './delivery.ts';
import type { IEffectOf } from './ledger/effects.ts';
import { explainUnmatched } from './rules/unmatched.ts';
import type { IActionServices } from './services.ts';
import type { SessionDenials } from './session-denials.ts';

export interface IInputDestination {
  services: IActionServices;
  opening: IEffectOf<'open'>;
  provider: IAgentProvider;
  native: IProviderSession;
  denials: SessionDenials;
}

/** A text of ours goes as an attachment, so that the input's own text stays what its sender wrote. */
function toAttachment(path: string, text: string): IProviderInputFile {
  const bytes = Buffer.from(text);
  return { path, mediaType: 'text/plain', bytes, byteCount: bytes.length, sha256: sha256(bytes) };
}

/**
 * The last steps before an input is sent: puts the denials in force, takes the checkpoint, reads the attachments, and asks
 * the features. Whatever it throws, the input has not been sent.
 */
export async function readyInput(
  { services, opening, provider, native, denials }: IInputDestination,
  { threadId, actionId, input, isBriefDue }: IEffectOf<'start-turn'>,
): Promise<IProviderInput> {
  const { access, gates, files, briefs } = services.hooks();
  const { place, request } = opening;
  const { outputSchema = request.settings.outputSchema } = input.settings ?? {};
  const unsent = (error: unknown): Promise<never> => Promise.reject(notSent(error));
  await denials
    .enforce(native)
    .then(() => files.beforeTurn(place, actionId))
    .catch(unsent);
  const loaded = await loadInput(
    fileScopeOf(services.attachmentRoots, place),
    provider,
    input,
    outputSchema ? { outputSchema } : {},
  );
  if (isBriefDue) loaded.files.unshift(toAttachment('brief.md', await briefs.briefFor(threadId).catch(unsent)));
  if (!native.explainsRefusals) {
    const sets = await services.store.call('readRules', { threadId, originTurnId: actionId }).catch(unsent);
    const explanation = explainUnmatched([services.rules.current, ...sets]);
    if (explanation) loaded.files.push(toAttachment('approvals.md', explanation));
  }
  await access
    .requireFree({ provider: opening.provider, nativeId: native.nativeId }, 'input')
    .then(async (): Promise<void> => {
      for (const gate of gates) await gate.beforeDelivery?.(threadId, actionId);
    })
    .catch(unsent);
  return loaded;
}
