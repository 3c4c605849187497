import { AwakeTimer } from '../../../shared/base/async.ts';

/**
 * A response's text as it arrives. `onSilence` is called when none has come for `silenceMs` while it was being waited
 * for, and must abort the request. Time that the reader spends elsewhere does not count.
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
