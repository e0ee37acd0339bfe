// The `RateLimit` and `RateLimit-Policy` fields of draft-ietf-httpapi-ratelimit-headers.

/** The unparsed values of one policy. */
export interface PolicyValues {
  readonly name: string;
  readonly unit: string;
  readonly limit: string | undefined;
  readonly remaining: string;
  /** In seconds. */
  readonly reset: string | undefined;
}

/** A quoted string may contain either separator. */
const LIST_ITEM = /("(\\.|[^"\\])*"|[^,])+/g;
const ITEM_PART = /("(\\.|[^"\\])*"|[^;])+/g;

/**
 * Draft 7 describes one policy, as `limit=100, remaining=0, reset=30`. Later drafts list named policies, as
 * `"burst";r=0;t=30` or, most recently, `"burst";a=0;w=30`, with the limit and its unit in `policyField`.
 */
export function parseRateLimitField(field = '', policyField = ''): PolicyValues[] {
  const isDraft7 = /^\w+=/.test(field);
  const items = parseList(isDraft7 ? `ratelimit;${field.replaceAll(',', ';')}` : field);
  const policies = parseList(policyField);
  return [...items].flatMap(([name, parameters]) => {
    const remaining = parameters.get('a') ?? parameters.get('r') ?? parameters.get('remaining');
    if (remaining === undefined) return [];
    const policy = policies.get(name);
    return {
      name,
      // Some drafts spell the default unit in the singular.
      unit: policy?.get('qu')?.replace(/^request$/, 'requests') ?? 'requests',
      limit: parameters.get('limit') ?? policy?.get('q'),
      remaining,
      reset: parameters.get('t') ?? parameters.get('reset') ?? parameters.get('w'),
    };
  });
}

/** Maps each item of a structured-field list (RFC 9651) to its parameters. */
function parseList(field: string): Map<string, Map<string, string>> {
  const items = (field.match(LIST_ITEM) ?? []).map((item) => {
    const [name = '', ...parameters] = item.match(ITEM_PART) ?? [];
    return [unquote(name), new Map(parameters.map(parseParameter))] as const;
  });
  return new Map(items);
}

function parseParameter(parameter: string): [string, string] {
  const [key, value = ''] = parameter.split('=');
  return [key!.trim(), unquote(value)];
}

function unquote(text: string): string {
  return text.trim().replace(/^"|"$/g, '');
}
