import { check, checkOptions, type Rule, type Rules } from '../../validation/check.js';
import { POSITIVE_LIMIT, OBJECT, PERIOD } from '../../validation/rules.js';

/** At most `calls` attempts start in any span of `per` milliseconds. */
export interface MaxRate {
  readonly calls: number;
  readonly per: number;
  /** Makes the limit a token bucket that holds this many calls, and refills at `calls` per `per`. Default: a window. */
  readonly burst?: number | undefined;
}

/** The attempts that start in any span of `per` milliseconds weigh at most `weight`. */
export interface MaxWeight {
  readonly weight: number;
  readonly per: number;
  /** Makes the limit a token bucket that holds this much weight, and refills at `weight` per `per`. Default: a window. */
  readonly burst?: number | undefined;
}

/** One validated entry of `maxRate` or `maxWeight`: a cost of `max` per `per` milliseconds. */
export interface Rate {
  readonly option: RateOption;
  readonly max: number;
  readonly per: number;
  readonly burst: number | undefined;
}

/** The name of the amount in each option. */
export const UNITS = { maxRate: 'calls', maxWeight: 'weight' } as const;
export type RateOption = keyof typeof UNITS;

export function getRateRules(option: RateOption): Rules<Record<string, number>> {
  return { [UNITS[option]]: POSITIVE_LIMIT, per: PERIOD, burst: POSITIVE_LIMIT };
}

export function getRequiredKeys(option: RateOption): string[] {
  return [UNITS[option], 'per'];
}

export function createRateListRule(example: string): Rule {
  return {
    accepts: `an object such as ${example}, or an array of them`,
    test: (value) => OBJECT.test(value) || Array.isArray(value),
  };
}

/** Validates and copies the value of `maxRate` or `maxWeight`. */
export function parseRateOption(option: RateOption, given: object = []): Rate[] {
  const rules = getRateRules(option);
  return ([given].flat() as Record<string, number>[])
    .map((limit, index) => {
      const path = Array.isArray(given) ? `${option}[${index}]` : option;
      check(path, limit, OBJECT);
      for (const [key, rule] of Object.entries(rules))
        if (limit[key] !== undefined || getRequiredKeys(option).includes(key))
          check(`${path}.${key}`, limit[key], rule);
      checkOptions(limit, rules);
      return { option, max: limit[UNITS[option]]!, per: limit.per!, burst: limit.burst };
    })
    .filter(({ max }) => max < Infinity);
}
