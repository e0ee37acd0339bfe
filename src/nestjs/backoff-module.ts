import { type DynamicModule, Module, type Provider } from '@nestjs/common';
import { BackoffConfigError } from '../config/backoff-config-error.js';
import {
  type Catalogue,
  CATALOGUE_RULES,
  type FullCatalogue,
  mergeWithBuiltIn,
} from '../config/catalogue.js';
import { buildRunner } from '../config/create.js';
import { createFields } from '../config/field.js';
import { type Parsed, parseObject } from '../config/parse.js';
import { type ParsedConfig, createConfigFields } from '../config/schema.js';
import { buildStrategy } from '../config/strategy-config.js';
import type { BackOffRunner } from '../runner/back-off-runner.js';
import { derive } from '../runner/internal.js';
import type { BackoffStrategy } from '../strategies/backoff-strategy.js';
import { check } from '../validation/check.js';
import { BOOLEAN, OBJECT, TIME_LIMIT } from '../validation/rules.js';
import { BudgetRefusedException } from './budget-refused-exception.js';
import { logBudget, logRetry } from './logging.js';
import type { BackoffModuleAsyncOptions, BackoffModuleSyncOptions } from './module-options.js';
import { OPTIONS, createOptionsProviders } from './options-providers.js';
import { createShutdownHooks, type ShutdownHooks } from './shutdown-hooks.js';
import { getBackOffRunnerToken, getBackoffStrategyToken } from './tokens.js';

const MODULE_FIELDS = {
  ...CATALOGUE_RULES,
  isGlobal: BOOLEAN,
  ...createFields({ logger: BOOLEAN, closeOnShutdown: BOOLEAN, shutdownTimeout: TIME_LIMIT }),
};

let registrationCount = 0;

/** Provides a runner and its strategy. Import it once for each policy. */
@Module({})
export class BackoffModule {
  /** Defaults: those of `createRunner`; unnamed, not global, logs retries, and closes on shutdown. */
  static register(options: BackoffModuleSyncOptions = {}): DynamicModule {
    check('options', options, OBJECT);
    const { name, isGlobal } = options;
    return this.registerAsync({ name: name ?? undefined, isGlobal, useFactory: () => options });
  }

  /** As `register`, with options that come from other providers. */
  static registerAsync(options: BackoffModuleAsyncOptions): DynamicModule {
    const providers = createOptionsProviders(options);
    const { name, isGlobal = false, imports = [] } = options;
    return {
      module: BackoffModule,
      global: isGlobal,
      imports,
      providers: [
        ...providers,
        ...createRunnerProviders(name, isGlobal),
        // Nest 10 merges modules whose metadata serializes identically, as that of two closures does.
        { provide: 'BackoffModuleId', useValue: ++registrationCount },
      ],
      exports: [getBackOffRunnerToken(name), getBackoffStrategyToken(name)],
    };
  }
}

interface LifecycleSettings {
  readonly logger: boolean;
  readonly closeOnShutdown: boolean;
  readonly shutdownTimeout: number;
}

interface Settings extends LifecycleSettings {
  readonly config: Parsed<ParsedConfig>;
  readonly catalogue: FullCatalogue;
}

/** Holds the runner that this module made, which is the only one that it may close. */
interface RunnerOwner extends Partial<ShutdownHooks> {
  readonly runner: BackOffRunner;
}

function createRunnerProviders(name: string | undefined, global: boolean): Provider[] {
  const [settingsToken, ownerToken] = [Symbol('BackoffSettings'), Symbol('BackOffRunnerOwner')];
  const strategyToken = getBackoffStrategyToken(name);
  return [
    {
      provide: settingsToken,
      inject: [OPTIONS],
      useFactory: (options: unknown) => readSettings(options, name, global),
    },
    {
      provide: strategyToken,
      inject: [settingsToken],
      useFactory: ({ config, catalogue }: Settings) => buildStrategy(config, catalogue),
    },
    { provide: ownerToken, inject: [settingsToken, strategyToken], useFactory: createOwner },
    {
      provide: getBackOffRunnerToken(name),
      inject: [ownerToken],
      useFactory: ({ runner }: RunnerOwner) => runner,
    },
  ];
}

function readSettings(options: unknown, name: string | undefined, global: boolean): Settings {
  const { strategies, jitters } = Object(options) as Catalogue;
  const catalogue = mergeWithBuiltIn({ strategies, jitters });
  const fields = { ...createConfigFields(catalogue), ...MODULE_FIELDS };
  const { values, sourceKeys } = parseObject<
    ParsedConfig & Partial<LifecycleSettings & { isGlobal: boolean }>
  >(options, fields, name);
  const { isGlobal = global, logger = true, closeOnShutdown = true, shutdownTimeout = 5_000 } = values;
  if (isGlobal !== global)
    throw new BackoffConfigError('isGlobal', 'isGlobal must be given to registerAsync itself');
  const config = { values: { name, ...values }, sourceKeys };
  return { config, catalogue, logger, closeOnShutdown, shutdownTimeout };
}

function createOwner(settings: Settings, strategy: BackoffStrategy): RunnerOwner {
  const { config, logger, closeOnShutdown, shutdownTimeout } = settings;
  const baseRunner = derive(buildRunner(config, strategy), {
    RefusedError: BudgetRefusedException,
  });
  const runner = logger ? baseRunner.with({ onRetry: logRetry }) : baseRunner;
  if (logger && runner.budget) logBudget(runner.budget, config.values.name);
  return closeOnShutdown ? { runner, ...createShutdownHooks(runner, shutdownTimeout) } : { runner };
}
