/** The median, with the 10th and 90th percentiles. */
export function summarize(samples) {
  const sorted = samples.toSorted((a, b) => a - b);
  const at = (share) => sorted[Math.round(share * (sorted.length - 1))].toFixed(1);
  return `${at(0.5)} ms (${at(0.1)} to ${at(0.9)})`;
}

export async function timed(work) {
  const began = performance.now();
  await work();
  return performance.now() - began;
}
