/**
 * Returns each caller's arrival time in ms: a `batch` at time 0, or else a Poisson process of `rate` a second for `seconds`.
 * `burstEvery` moves the arrivals of each period of that many ms to its start. `even` makes all intervals equal.
 * `samplingInterval` keeps only every nth arrival.
 */
export function generateArrivalTimes(
  { batch, rate = 100, seconds = 60, burstEvery = 1, even, samplingInterval = 1 },
  random,
) {
  if (batch) return Array(batch).fill(0);
  const gap = () => ((even ? 1 : -Math.log(1 - random())) * 1000) / rate;
  const times = [];
  for (let at = gap(); at < seconds * 1000; at += gap()) times.push(Math.floor(at));
  return times.filter((_, index) => index % samplingInterval === 0).map((at) => at - (at % burstEvery));
}
