import type { Jitter } from '../jitter/jitter.js';
import { toJitter } from '../jitter/scattered-jitter.js';
import { DEFAULT_INITIAL_DELAY, DEFAULT_MAX_ATTEMPTS } from '../runner/execute-exponential-backoff.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import { check, formatValidationMessage } from '../validation/check.js';
import { JITTER, createMaxDelayRule, STRATEGY } from '../validation/rules.js';
import { BackoffConfigError } from './backoff-config-error.js';
import { BUILT_IN, type FullCatalogue } from './catalogue.js';
import { DELAYS_EXAMPLE } from './delays-field.js';
import type { Parsed } from './parse.js';
import type { ParsedConfig } from './schema.js';

export function buildStrategy(parsed: Parsed<ParsedConfig>, catalogue: FullCatalogue): BackoffStrategy {
  const strategy = selectStrategy(parsed.values);
  if (typeof strategy !== 'string') return strategy;
  const createStrategy = catalogue.strategies[strategy]!;
  const { delays, maxDelay, factor, initialDelay = DEFAULT_INITIAL_DELAY } = parsed.values;
  if (createStrategy === BUILT_IN.strategies.sequence && !delays)
    rejectMissingDelays(parsed.sourceKeys.strategy!);
  checkMaxDelay(parsed);

  const defaultMaxAttempts = strategy === 'sequence' && delays ? delays.length + 1 : DEFAULT_MAX_ATTEMPTS;
  const { maxAttempts = defaultMaxAttempts } = parsed.values;
  const jitter = buildJitter(parsed.values.jitter, catalogue);
  // No `delays: undefined`: a factory may pass the rest of its settings to a constructor that rejects unknown options.
  const built = createStrategy({
    initialDelay,
    maxAttempts,
    maxDelay,
    factor,
    jitter,
    ...(delays && { delays }),
  });
  check(`strategies.${strategy}()`, built, STRATEGY);
  return built;
}

/** The constructors check this too, but don't know the keys as the user wrote them. */
export function checkMaxDelay({ values, sourceKeys }: Parsed<ParsedConfig>): void {
  const { delays, maxDelay = Infinity, initialDelay = DEFAULT_INITIAL_DELAY } = values;
  const strategy = selectStrategy(values);
  if (strategy === 'no-waiting' || strategy === 'immediately-failing') return;
  const rule =
    strategy === 'sequence'
      ? delays &&
        createMaxDelayRule(
          delays.reduce((a, b) => Math.min(a, b)),
          `the shortest of ${sourceKeys.delays}`,
        )
      : createMaxDelayRule(initialDelay, sourceKeys.initialDelay);
  if (!rule || rule.test(maxDelay)) return;
  throw new BackoffConfigError(
    sourceKeys.maxDelay!,
    formatValidationMessage(sourceKeys.maxDelay!, rule.accepts, maxDelay),
  );
}

function selectStrategy({ strategy, delays }: ParsedConfig): string | BackoffStrategy {
  return strategy ?? (delays ? 'sequence' : 'exponential');
}

function buildJitter(setting: ParsedConfig['jitter'], { jitters }: FullCatalogue): Jitter | undefined {
  if (typeof setting === 'boolean') return setting ? undefined : BUILT_IN.jitters.none();
  if (typeof setting !== 'string') return toJitter(setting);
  const jitter = jitters[setting]!();
  check(`jitters.${setting}()`, jitter, JITTER);
  return jitter;
}

/** Names the missing key in the style of `strategyKey`, such as `BACKOFF_STRATEGY` or `payments.strategy`. */
function rejectMissingDelays(strategyKey: string): never {
  const key = strategyKey.replace(/strategy\s*$/i, (word) =>
    word.startsWith('STRATEGY') ? 'DELAYS' : 'delays',
  );
  throw new BackoffConfigError(
    key,
    `${key} is missing; the sequence strategy needs a list such as ${DELAYS_EXAMPLE}`,
  );
}
