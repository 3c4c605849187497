const BAR_WIDTH = 20;

/** A progress bar of fixed width. */
export function drawBar(percent: number): string {
  return '█'.repeat(Math.round((Math.min(100, Math.max(0, percent)) / 100) * BAR_WIDTH)).padEnd(BAR_WIDTH, '░');
}
