/** A deterministic replacement for `Math.random` (a 32-bit PCG). The scenarios' limits depend on its sequence. */
export function seeded(seed) {
  let state = seed;
  return () => {
    state = (Math.imul(state, 747_796_405) + 2_891_336_453) >>> 0;
    const shift = (state >>> 28) + 4;
    const word = Math.imul((state >>> shift) ^ state, 277_803_737);
    return (((word >>> 22) ^ word) >>> 0) / 2 ** 32;
  };
}
