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
