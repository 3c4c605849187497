import { AwakeTimer } from '../../../shared/base/async.ts';

/**
 * Yields a response's text as it arrives. `onSilence` is called when a read has waited for `silenceMs`, and must abort
 * the request. Time that the consumer spends between reads does not count.
 */
export async function* readText(
  { body }: Response,
  silenceMs: number,
  onSilence: () => void,
): AsyncGenerator<string, void> {
  const reader = body?.getReader();
  const decoder = new TextDecoder();
  while (reader) {
    const silence = new AwakeTimer(silenceMs, onSilence);
    const { value } = await reader.read().finally(() => silence.clear());
    if (!value) return;
    yield decoder.decode(value, { stream: true });
  }
}
