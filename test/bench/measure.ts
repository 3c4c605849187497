export const quantile = (samples, share) => Float64Array.from(samples).sort()[Math.round(share * (samples.length - 1))];
export const median = (samples) => quantile(samples, 0.5);

/** The median, with the 10th and 90th percentiles. */
export function summarize(samples, unit = 'ms') {
  const at = (share) => quantile(samples, share).toFixed(1);
  return `${at(0.5)} ${unit} (${at(0.1)} to ${at(0.9)})`;
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}

/**
 * The ratio of two medians, with its spread: half the width of the range in which nine in ten resamplings of the rounds
 * fall. Each side is a list of rounds, and each round a list of times.
 */
export function ratioOf(own, baseline) {
  const over = (rounds) => median(rounds.flatMap((at) => own[at])) / median(rounds.flatMap((at) => baseline[at]));
  const resampled = Array.from({ length: 1000 }, () => over(own.map(() => Math.floor(Math.random() * own.length))));
  const ratio = over([...own.keys()]);
  const spread = (quantile(resampled, 0.95) - quantile(resampled, 0.05)) / 2 / ratio;
  return `×${ratio.toFixed(2)} ±${(100 * spread).toFixed(1)}%`;
}
