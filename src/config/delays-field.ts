import { DELAY, DELAY_LIST } from '../validation/rules.js';
import { createDurationField, type Field } from './field.js';
import { readNumber, unquote } from './text.js';

export const DELAYS_EXAMPLE = '"5s, 5min, 2h"';

/** "250,500,1000", but not "1,000,5,000" or "1,500", whose commas may separate thousands. */
const INTEGER_LIST = /^(?!\d{1,2},\d{3}$)\d+(,[1-9]\d*)+$/;
/** In any other list, a comma between two digits may be a decimal comma, as in "1,5s", so it separates nothing. */
const SEPARATOR = /[;\n]|(?<!\d),|,(?!\d)/;

/** Splits "5s, 5min" or '["5s", "5min"]' into its entries. Like the other readers, it returns ambiguous text as it is. */
function readDelayList(text: string): string[] | string {
  const list = text.replace(/^\[(.*)\]$/s, '$1').replace(/[,;]\s*$/, '');
  const entries = list.split(INTEGER_LIST.test(list) ? ',' : SEPARATOR).map(unquote);
  // "1, 5, 10s" may mean seconds throughout. Zero is the same in every unit.
  const unitlessCount = entries.filter((entry) => entry !== '0' && readNumber(entry) !== entry).length;
  const hasUnits = entries.some((entry) => /[a-z]$/i.test(entry));
  return list.trim() && !(hasUnits && unitlessCount) ? entries : text;
}

export const DELAYS_FIELD: Field = {
  accepts: `a list of one or more durations, such as [5000, "5min"] or ${DELAYS_EXAMPLE} (in text, give every entry a unit, or none)`,
  // YAML reads a list of one bare number as that number.
  test: (value) => DELAY_LIST.test(value) || typeof value === 'number',
  read: readDelayList,
  item: createDurationField(DELAY),
};
