import ms from 'ms';

// Each reader turns text into a value, or leaves it as text for the key's rule to reject.

const DECIMAL = /^\+?(\d+(\.\d+)?|\.\d+)(e[+-]?\d+)?$/i;
/** "30.000" is thirty in one country and thirty thousand in the next. */
const AMBIGUOUS_THOUSANDS = /^\+?[1-9]\d{0,2}\.\d{3}\s*(ms\w*|milli\w*)?$/i;
const UNLIMITED = /^(unlimited|infinite|infinity)$/i;
/**
 * Less its P and T, the ISO 8601 duration "P1DT2H" is "1D2H", so no runtime needs `Temporal`. Months and years,
 * whose lengths vary, don't match.
 */
const ISO_DESIGNATORS = /^P(?:(\d+D)?T(?=.)|(?=\d+[WD]$))/i;
/** Between "1m" and "30s". */
const COMPONENT_BOUNDARY = /(?<=[a-z]) ?(?=\d)/i;
const MAX_DURATION_LENGTH = 100;

/** Maps `maxAttempts`, `MAX_ATTEMPTS` and `max-attempts` to the same string. */
export function normalizeName(text: string): string {
  return text
    .normalize('NFKC')
    .toLowerCase()
    .replace(/[\s_-]/g, '');
}

/** Docker's `--env-file` leaves the quotes on. */
export function unquote(text: string): string {
  return text.trim().replace(/^"([^"]*)"$|^'([^']*)'$/, '$1$2');
}

export function readNumber(text: string): number | string {
  return DECIMAL.test(text) ? Number(text) : text;
}

export function readCount(text: string): number | string {
  if (UNLIMITED.test(text)) return Infinity;
  return AMBIGUOUS_THOUSANDS.test(text) ? text : readNumber(text);
}

/** "1.0" is how people write seconds, whereas a bare number is milliseconds. */
export function isUnitlessDecimal(text: string): boolean {
  return text.includes('.') && DECIMAL.test(text);
}

export function readDuration(text: string): number | string {
  if (isUnitlessDecimal(text) || AMBIGUOUS_THOUSANDS.test(text)) return text;
  const count = readCount(text);
  if (typeof count === 'number' || text.length > MAX_DURATION_LENGTH) return count;
  const components = text.replace(ISO_DESIGNATORS, '$1').replace(/\s+/g, ' ').split(COMPONENT_BOUNDARY);
  return sumComponents(components) ?? text;
}

/** Each unit must be smaller than the one before, as "1s 2s 4s" is a list and not 7 s. */
function sumComponents(components: readonly string[]): number | undefined {
  let total = 0;
  let previousUnitSize = Infinity;
  for (const component of components) {
    const [, amount, unit] = /^(\d*\.?\d+) ?([a-z]+)$/i.exec(component) ?? [];
    const unitSize = unit && (ms(`1${unit}` as ms.StringValue) as number | undefined);
    if (!unitSize || unitSize >= previousUnitSize) return undefined;
    total += Number(amount) * unitSize;
    previousUnitSize = unitSize;
  }
  return roundProduct(total);
}

/** Removes floating-point error: 1.1 × 1000 is not exactly 1100. */
function roundProduct(product: number): number {
  return Number(product.toPrecision(15));
}

export function readBoolean(text: string): boolean | string {
  if (/^(true|yes|on|1)$/i.test(text)) return true;
  return /^(false|no|off|0)$/i.test(text) ? false : text;
}

/** The words for what each limit counts. One limit's words are rejected for the other. */
const UNIT_PATTERNS = {
  calls: 'calls?|req(?:uest)?s?|r',
  weight: 'tokens?|points?|units?|credits?|weight|t',
};
const MULTIPLIERS: Readonly<Record<string, number>> = { '': 1, k: 1e3, m: 1e6 };

/** Not before "burst", which belongs to the rate that precedes it. */
const RATE_SEPARATOR = /(?:[,;]|\band\b)(?! ?(?:with )?(?:an? )?burst)/i;
/** "burst 40", ", burst=40" or "with a burst of 40". */
const BURST_CLAUSE = /[,;]? ?(?:(?:and|with) )?(?:an? )?\bburst(?: of | ?[=:] ?| )/i;

type Rate = Record<string, number>;

/** One rate, or a list such as "20/s, 100/2min". "1,500/min" is neither, as "1" is no rate. */
export function readRates(text: string, unit: keyof typeof UNIT_PATTERNS): Rate | Rate[] | string {
  const parts = text.split(RATE_SEPARATOR).map((part) => part.trim());
  const rates = parts.filter(Boolean).map((part) => readRateWithBurst(part, unit));
  if (!rates.length || !rates.every((rate) => rate !== undefined)) return text;
  return rates.length > 1 ? rates : rates[0]!;
}

function readRateWithBurst(text: string, unit: keyof typeof UNIT_PATTERNS): Rate | undefined {
  const [rateText = '', burstText, ...others] = text.slice(0, 200).replace(/\s+/g, ' ').split(BURST_CLAUSE);
  const rate = readRate(rateText, unit);
  if (!rate || burstText === undefined) return rate;
  // A burst is written as the amount of a rate is, as in "40" or "150k tokens".
  const burst = readRate(`${burstText}/s`, unit)?.[unit];
  return burst && !others.length ? { ...rate, burst } : undefined;
}

/** "600/min", "10 per second", "100 requests per 10 s", "600 rpm" or "150k tokens a minute". */
function readRate(text: string, unit: keyof typeof UNIT_PATTERNS): Rate | undefined {
  if (UNLIMITED.test(text)) return { [unit]: Infinity, per: 1 };
  const pattern = `^(\\S+?)(?: ?([km]))?(?: ?(?:${UNIT_PATTERNS[unit]}))?(?: ?/ ?| (?:per|an?|in|every) |p(?=[smhd]$))(.+)$`;
  const [, count = '', multiplier = '', interval = ''] =
    new RegExp(pattern, 'i').exec(text.slice(0, 100).replace(/\s+/g, ' ')) ?? [];
  const amount = readCount(count);
  const limit =
    typeof amount === 'number' ? roundProduct(amount * MULTIPLIERS[multiplier.toLowerCase()]!) : NaN;
  // With no unit, "100/60" may mean seconds.
  const per = /[a-z]$/i.test(interval) && readDuration(/\d/.test(interval) ? interval : `1 ${interval}`);
  return Number.isInteger(limit) && limit > 0 && typeof per === 'number' && per > 0
    ? { [unit]: limit, per }
    : undefined;
}
