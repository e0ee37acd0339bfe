export function percentile(values, fraction) {
  const sorted = values.toSorted((a, b) => a - b);
  return sorted[Math.max(0, Math.ceil(sorted.length * fraction) - 1)];
}

export const mean = (values) => values.reduce((sum, value) => sum + value, 0) / values.length;

export const formatInteger = (value) => Math.round(value).toLocaleString('en-US');
