const MAX_ENTRY_COUNT = 1_000;

/** For a function that sees few distinct strings. The cache is cleared when it is full, so that others can't grow it. */
export function memoize<Result>(compute: (text: string) => Result): (text: string) => Result {
  const cache = new Map<string, { readonly result: Result }>();
  return (text) => {
    let entry = cache.get(text);
    if (!entry) {
      if (cache.size >= MAX_ENTRY_COUNT) cache.clear();
      cache.set(text, (entry = { result: compute(text) }));
    }
    return entry.result;
  };
}
