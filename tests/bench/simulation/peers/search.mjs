// Searches for a library's best settings: a few random candidates, then coordinate descent until no setting improves the cost.
import { seeded } from '../random.mjs';
import { pickSettings, getDefaultSettings } from './libraries.mjs';

const RANDOM_CANDIDATE_COUNT = 10;

export class Search {
  #library;
  #tried;
  #costs = new Map();
  #measureCost;

  /** `measureCost(settings, name)` runs the named scenario or batch, and returns the cost to minimize. */
  constructor(library, measureCost) {
    const random = seeded(1);
    const pickRandomSettings = () =>
      pickSettings(library.choices, (values) => values[Math.floor(random() * values.length)]);
    this.#library = library;
    this.#measureCost = measureCost;
    this.#tried = [
      getDefaultSettings(library),
      ...Array.from({ length: RANDOM_CANDIDATE_COUNT }, pickRandomSettings),
    ];
  }

  /** The best settings for these scenarios together. It starts from the best that a search over several scenarios has tried. */
  async findBestSettings(names) {
    let best = await this.#findCheapest(this.#tried, names);
    let previous;
    while (best !== previous) {
      previous = best;
      for (const [key, values] of Object.entries(this.#library.choices)) {
        const neighbours = values.map((value) => ({ ...best, [key]: value }));
        if (names.length > 1) this.#tried.push(...neighbours);
        best = await this.#findCheapest([best, ...neighbours], names);
      }
    }
    return best;
  }

  /** A tie goes to the earliest candidate. */
  async #findCheapest(candidates, names) {
    const totals = [];
    for (const settings of candidates) {
      let total = 0;
      for (const name of names) total += await this.#getCost(settings, name);
      totals.push(total);
    }
    return candidates[totals.indexOf(Math.min(...totals))];
  }

  async #getCost(settings, name) {
    const key = JSON.stringify([name, settings]);
    if (!this.#costs.has(key)) this.#costs.set(key, await this.#measureCost(settings, name));
    return this.#costs.get(key);
  }
}
