import { AdaptiveLimiter } from '../../../src/budget/adaptive/adaptive-limiter.js';
import { AdmissionQueue } from '../../../src/budget/queue/admission-queue.js';
import {
  BackOffRunner,
  ConstantBackoffStrategy,
  Hedge,
  ImmediatelyFailingBackoffStrategy,
  RetryBudget,
  type RunnerOptions,
} from '../../../src/index.js';
import { seeded } from '../../support/random.cjs';
import { exact, listenersOn } from '../../support/tasks.js';
import type { Call, Event, Program } from './program.js';
import { type Attempt, InvariantChecker, type Run } from './invariant-checker.js';
import { Timeline } from './timeline.js';

/** Retries and hedges multiply at each level, so the calls after this many do nothing. */
const MAX_CALL_COUNT = 300;
/** A program has stalled once no attempt has begun for this many milliseconds, or `MAX_TIMER_COUNT` timers have fired. */
const MAX_STALL_DURATION = 15 * 60_000;
const MAX_TIMER_COUNT = 20_000;

/**
 * Executes a program deterministically on a fake clock. Returns its first violation, and the `conditions` that its
 * budget reached: each state, and `cooldown`.
 */
export async function executeProgram(program: Program) {
  const timeline = new Timeline();
  const executor = new Executor(program, timeline);
  const { setExemption } = AdmissionQueue.prototype;
  const { record } = AdaptiveLimiter.prototype;
  const spies = [
    jest.spyOn(Math, 'random').mockImplementation(seeded(1)),
    jest.spyOn(AdmissionQueue.prototype, 'setExemption').mockImplementation(function (
      this: AdmissionQueue,
      run,
      exemption,
    ) {
      executor.checker.checkExemption(run);
      setExemption.call(this, run, exemption);
    }),
    jest.spyOn(AdaptiveLimiter.prototype, 'record').mockImplementation(function (
      this: AdaptiveLimiter,
      sample,
      result,
      now,
    ) {
      record.call(this, sample, result, now);
      executor.conditions.add(this.isCoolingDown(now) ? 'cooldown' : this.state);
    }),
  ];
  try {
    return { violation: await executor.execute(), conditions: executor.conditions };
  } finally {
    for (const spy of spies) spy.mockRestore();
    timeline.uninstall();
  }
}

/** A function, as the library makes a signal only if it is read. */
type SignalReader = () => AbortSignal | undefined;

/** The attempt in which code is running, and its signal. */
interface Scope {
  attempt?: Attempt;
  signal?: SignalReader;
}

const ignore = () => {};

class Executor {
  readonly conditions = new Set<string>();
  private readonly budget: RetryBudget;
  private readonly runner: BackOffRunner;
  readonly checker: InvariantChecker;
  private readonly hedge = new Hedge({ after: 10 });
  private readonly shared = new AbortController();
  /** The program's signals, each with the number of listeners that it may keep. */
  private readonly signals = new Map([[this.shared.signal, 0]]);
  private readonly keys = new Set<Call['key']>();
  private inFlightHedgeCount = 0;
  private callCount = 0;
  private lastAttemptAt = 0;

  constructor(
    private readonly program: Program,
    private readonly timeline: Timeline,
  ) {
    this.budget = new RetryBudget(program.limits);
    this.runner = new BackOffRunner(new ConstantBackoffStrategy(10, 3, exact), { budget: this.budget });
    this.checker = new InvariantChecker(program.limits ?? {}, timeline);
  }

  async execute() {
    const { program, checker, timeline, budget } = this;
    for (const event of program.events ?? []) void this.triggerEvent(event);
    for (const call of program.calls ?? []) this.call(call, {}).catch(ignore);

    let timers = 0;
    await timeline.runUntil(() => {
      checker.checkFirstAttemptDelays();
      if (!checker.unsettledRuns.size && !this.inFlightHedgeCount) {
        checker.check(!timeline.libraryTimers, 'no timer is left', `${timeline.libraryTimers} timers`);
        checker.check(!budget.waiting, 'no run is left in the queue', `${budget.waiting} runs`);
      }
      const isStalled = timeline.now - this.lastAttemptAt > MAX_STALL_DURATION || ++timers > MAX_TIMER_COUNT;
      return isStalled || checker.violation !== undefined;
    });

    checker.check(
      !checker.unsettledRuns.size,
      'every run settles',
      `${checker.unsettledRuns.size} runs have not`,
    );
    for (const [signal, allowed] of this.signals) {
      checker.check(
        listenersOn(signal) <= allowed,
        'no listener is left',
        `${listenersOn(signal)} on a signal`,
      );
    }
    for (const key of this.keys) if (!checker.violation) await this.checkFreeSlots(key);
    return checker.violation;
  }

  private async triggerEvent({ at = 0, action, key }: Event) {
    await this.timeline.sleep(at);
    if (action === 'abort') this.shared.abort();
    if (action === 'close') this.runner.close();
    if (action === 'reset') this.budget.reset(key);
  }

  private async call(call: Call, outer: Scope): Promise<void> {
    if (++this.callCount > MAX_CALL_COUNT) return;
    if (call.delay !== undefined) await this.timeline.sleep(call.delay);
    this.keys.add(call.key);
    const signal = this.createSignal(call, outer);
    if (call.via !== 'hedged run') return this.run(call, outer, signal);
    await this.runHedged((copy) => this.run(call, outer, copy()), signal);
  }

  private async runHedged(task: (signal: SignalReader) => Promise<void>, signal: AbortSignal | undefined) {
    this.inFlightHedgeCount++;
    try {
      await this.hedge.run((copy) => task(() => this.readSignal(copy, signal)), { signal });
    } finally {
      this.inFlightHedgeCount--;
    }
  }

  private async run(call: Call, outer: Scope, signal: AbortSignal | undefined) {
    const run = this.checker.beginRun(call, outer.attempt);
    const options = { ...call.options, budgetKey: call.key, signal };
    try {
      if (call.via === 'wrap') await this.runner.wrap(() => this.attempt(run, {}, signal), options)();
      else if (call.via?.startsWith('iterate')) await this.iterate(run, options);
      else await this.runner.run((context) => this.attempt(run, context, signal), options);
      this.checker.endRun(run);
    } catch (error) {
      this.checker.endRun(run, error);
      throw error;
    }
  }

  /** The steps come before a source's first item, which frees its slot. A call that fails also breaks after that. */
  private async iterate(run: Run, options: RunnerOptions) {
    const attempt = (context: { signal?: AbortSignal }) => this.attempt(run, context, options.signal);
    const { timeline, checker } = this;
    const items = this.runner.iterate<number>(async function* (context) {
      await attempt(context);
      if (context.last === undefined) {
        yield 1;
        await timeline.sleep(5);
        if (run.call.failures) {
          checker.recordFailure();
          throw new Error('The stream broke');
        }
      }
      yield 2;
    }, options);
    while (!(await items.next()).done) {
      if (run.call.via === 'iterate and leave') await items.return();
      run.timeoutStartedAt = timeline.now;
    }
  }

  private async attempt(run: Run, context: { signal?: AbortSignal | undefined }, given?: AbortSignal) {
    const attempt = this.checker.beginAttempt(run);
    this.lastAttemptAt = this.timeline.now;
    const failure = run.call.failures?.[run.attemptCount - 1];
    const signal = () => this.readSignal(context, given);
    try {
      if (run.call.via !== 'run of hedge') await this.executeSteps(attempt, signal);
      else await this.runHedged((copy) => this.executeSteps(attempt, copy), signal());
      if (!failure) return;
      this.checker.recordFailure();
      const headers = failure.retryAfter ? { 'retry-after': String(failure.retryAfter) } : {};
      throw Object.assign(new Error('The service failed'), { status: failure.status, headers });
    } finally {
      this.checker.endAttempt(attempt);
    }
  }

  private async executeSteps(attempt: Attempt, signal: SignalReader) {
    const { steps = [], observesSignal } = attempt.run.call;
    for (const { work, calls, awaiting } of steps) {
      if (work !== undefined) {
        this.checker.checkSlots(attempt.run.call.key);
        await this.timeline.sleep(work, observesSignal ? signal() : undefined);
      }
      if (!calls) continue;
      const all = Promise.all(calls.map((call) => this.call(call, { attempt, signal })));
      if (awaiting === 'not awaited') all.catch(ignore);
      else await (awaiting === 'caught' ? all.catch(ignore) : all);
    }
  }

  private createSignal({ signal }: Call, outer: Scope) {
    if (signal === 'outer') return outer.signal?.();
    if (signal === 'shared') return this.shared.signal;
    if (signal === undefined) return undefined;
    if (signal === 'cancel-only') return new AbortController().signal;
    // As `AbortSignal.timeout`, which the fake clock doesn't drive.
    const deadline = new AbortController();
    void this.timeline
      .sleep(signal)
      .then(() => deadline.abort(new DOMException('The deadline has passed', 'TimeoutError')));
    this.signals.set(deadline.signal, 0);
    return deadline.signal;
  }

  /** A task's own signal follows the given one until it is collected, for which one shared listener may stay. */
  private readSignal({ signal }: { signal?: AbortSignal | undefined }, given: AbortSignal | undefined) {
    if (signal && given && signal !== given && this.signals.has(given)) this.signals.set(given, 1);
    return signal;
  }

  /** Starts one call more than `maxConcurrent`, slowly enough for every window, and ends none until all were tried. */
  private async checkFreeSlots(budgetKey: Call['key']) {
    const { budget, timeline, checker } = this;
    const { maxConcurrent } = this.program.limits ?? {};
    if (maxConcurrent === undefined) return;
    budget.reset();
    const done = new AbortController();
    const runner = new BackOffRunner(new ImmediatelyFailingBackoffStrategy(), { budget, budgetKey });
    let started = 0;
    function holdSlot() {
      started++;
      return timeline.sleep(MAX_STALL_DURATION, done.signal);
    }
    for (let calls = 0; calls <= maxConcurrent; calls++) {
      await timeline.advance(Math.max(0, ...checker.windows.map(({ maxRetention }) => maxRetention)));
      runner.run(holdSlot, { signal: done.signal }).catch(ignore);
    }
    await timeline.advance(0);
    checker.check(
      started === maxConcurrent,
      'every slot is free again',
      `${started} started on key ${budgetKey}`,
    );
    done.abort();
    await timeline.advance(0);
  }
}
