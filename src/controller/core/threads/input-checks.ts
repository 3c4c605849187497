import { HqError, invalidRequest } from '../../../shared/base/errors.ts';
import { compileJsonSchema } from '../../../shared/node/json-schema.ts';
import type { ISessionSettings, ISettingName, ISettingsChange } from '../../contracts/threads/settings.ts';
import { type IOffer, unsupported } from '../../providers/capabilities.ts';
import type { IAgentProvider, IProviderInput } from '../../providers/port.ts';
import { providerError } from '../../providers/registry.ts';

/** A provider, with its capabilities. */
export interface IOfferingProvider {
  id: string;
  provider: IAgentProvider;
  offer: IOffer;
}

async function askProvider(id: string, validate: () => void | Promise<void>): Promise<void> {
  try {
    await validate();
  } catch (error) {
    throw providerError(id, error);
  }
}

/**
 * Throws for settings that the provider would not take. Otherwise returns them with each choice in the provider's own
 * spelling. `current` holds the settings of an existing thread.
 */
export async function checkSettings(
  { id, provider, offer }: IOfferingProvider,
  given: ISettingsChange = {},
  current?: ISessionSettings,
): Promise<ISessionSettings> {
  const entries = Object.entries(given)
    .filter(([, value]) => value !== undefined && value !== null)
    .map(([name, value]) => {
      const support = offer.configurationSchema[name];
      if (!support) throw unsupported(id, `the setting ${name}`);
      if (current && support.changeMode === 'create-only' && current[name as ISettingName] !== value) {
        throw unsupported(id, `changing ${name} on an existing thread`, 'Create a new thread with it.');
      }
      const choice = support.choices?.find((each) => each.toLowerCase() === String(value).toLowerCase());
      if (support.choices && !choice)
        throw invalidRequest(`${name} on ${id} is one of: ${support.choices.join(', ')}.`);
      return [name, choice ?? value];
    });
  const settings: ISessionSettings = Object.fromEntries(entries);
  if (settings.outputSchema) {
    await compileJsonSchema(settings.outputSchema).catch((error: Error): never => {
      throw invalidRequest(`outputSchema is not a valid JSON Schema: ${error.message.slice(0, 300)}.`);
    });
  }
  await askProvider(id, () => provider.validateSettings?.(settings));
  return settings;
}

/**
 * Throws for an input that the provider cannot take, such as one with an attachment that is too large or of an
 * unsupported type.
 */
export async function checkInput(
  { id, provider, offer: { inputSchema: limits } }: IOfferingProvider,
  input: IProviderInput,
): Promise<void> {
  let bytes = 0;
  let characters = input.text.length;
  for (const { path, mediaType, byteCount } of input.files) {
    const refuse = (problem: string): HqError =>
      new HqError('JG_AGENT_HQ_FILE_INVALID', `The attachment ${path} ${problem}, so nothing was sent.`);
    bytes += byteCount;
    if (mediaType === 'text/plain') characters += byteCount;
    if (!limits.supportedMediaTypes.includes(mediaType)) throw refuse(`is ${mediaType}, which ${id} does not take`);
    if (bytes > limits.maxFileBytes)
      throw refuse(`takes this input's files past the ${limits.maxFileBytes} bytes that ${id} can carry`);
    if (characters > (limits.maxTotalCharacters ?? characters))
      throw refuse(`takes this input past the ${limits.maxTotalCharacters} characters that ${id} can carry`);
  }
  await askProvider(id, () => provider.validateInput?.(input));
}
