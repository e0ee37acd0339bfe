import { once } from 'node:events';
import { join } from 'node:path';
import { Readable } from 'node:stream';
import { setTimeout } from 'node:timers/promises';
import axios from 'axios';
import { FlowProducer, type Processor, Queue, Worker } from 'bullmq';
import { bullmqBackoff, type BullmqBackoffOptions, bullmqJobOptions } from '../../src/adapters/index.js';
import {
  type AbstractBackoffStrategy,
  BackOffRunner,
  ExponentialBackoffStrategy,
  NoWaitingBackoffStrategy,
  PermanentError,
} from '../../src/index.js';
import { reply, startServer } from '../support/http-server.cjs';
import { kill, launch } from '../support/subprocess.js';
import { boom, exact, never } from '../support/tasks.js';
import { startRedis, waitUntil } from './servers.js';

let redis: Awaited<ReturnType<typeof startRedis>>;
const stops: (() => Promise<unknown>)[] = [];
beforeEach(async () => (redis = await startRedis()));
afterEach(async () => {
  await Promise.all(stops.splice(0).map((stop) => stop()));
  await redis?.stop();
});

function createQueue(strategy: AbstractBackoffStrategy) {
  const queue = new Queue('jobs', {
    connection: { url: redis.url },
    defaultJobOptions: bullmqJobOptions(strategy),
  });
  stops.push(() => queue.close());
  return queue;
}

function createWorker(
  strategy: AbstractBackoffStrategy,
  processor: Processor,
  options?: BullmqBackoffOptions,
) {
  const worker = new Worker('jobs', processor, {
    connection: { url: redis.url },
    settings: { backoffStrategy: bullmqBackoff(strategy, options) },
  });
  stops.push(() => worker.close());
  return worker;
}

/** Runs one job to its end. Returns its state and failure, and the delays that BullMQ set. */
async function runJob(
  strategy: AbstractBackoffStrategy,
  processor: Processor,
  options?: BullmqBackoffOptions,
) {
  const delays: number[] = [];
  createWorker(strategy, processor, options).on(
    'failed',
    (job) => job!.finishedOn ?? delays.push(job!.delay),
  );
  const queue = createQueue(strategy);
  const { id } = await queue.add('job', {});
  await waitUntil(async () => /completed|failed/.test(await queue.getJobState(id!)));
  const { attemptsMade, failedReason } = (await queue.getJob(id!))!;
  return { state: await queue.getJobState(id!), attempts: attemptsMade, failedReason, delays };
}

async function serve(...replies: unknown[]) {
  const server = await startServer(replies);
  stops.push(server.stop);
  return server;
}

const http = axios.create({ proxy: false });
const fail = () => Promise.reject(boom);
const failUntil =
  (attempt: number): Processor =>
  async (job) =>
    job.attemptsMade + 1 < attempt ? fail() : 'done';
const quick = new NoWaitingBackoffStrategy(3);

test("a job follows the strategy's delays and limit", async () => {
  expect(await runJob(new ExponentialBackoffStrategy(50, 4, exact), fail)).toEqual({
    state: 'failed',
    attempts: 4,
    failedReason: 'boom',
    delays: [50, 100, 200],
  });
});

test('a strategy with no limit survives being stored', async () => {
  const outcome = await runJob(new NoWaitingBackoffStrategy(Infinity), failUntil(30));
  expect(outcome).toMatchObject({ state: 'completed', attempts: 30 });
});

describe('a job fails at once', () => {
  const runner = new BackOffRunner(quick);
  const throwPermanentError = () => Promise.reject(new PermanentError(new Error('Declined')));

  test.each([
    ['on a PermanentError', throwPermanentError, 'Declined'],
    ['on a PermanentError from a nested run', () => runner.run(throwPermanentError), 'Declined'],
    [
      'when a call inside it timed out and is still running',
      runner.wrap(never, { attemptTimeout: 5 }),
      'timed out',
    ],
  ])('%s', async (_name, processor, reason) => {
    expect(await runJob(quick, () => processor())).toMatchObject({
      state: 'failed',
      attempts: 1,
      failedReason: expect.stringContaining(reason),
    });
  });

  test('on a 401', async () => {
    const { url } = await serve(reply.status(401));
    expect(await runJob(quick, () => http.get(url))).toMatchObject({ state: 'failed', attempts: 1 });
  });
});

test('a job honours the retry-after delay', async () => {
  const { url } = await serve(reply.status(429, { 'retry-after': '1' }), reply.ok);
  const { state, delays } = await runJob(quick, async () => (await http.get(url)).data);
  expect(state).toBe('completed');
  expect(delays).toEqual([expect.closeTo(1_100, -2.5)]);
});

test('a job that uploads a stream is retried, as it opens the stream again', async () => {
  const { url, requests } = await serve(reply.status(503), reply.ok);
  await runJob(quick, async () => (await http.put(url, Readable.from(['report']))).data);
  expect(requests.map(({ body }) => `${body}`)).toEqual(['report', 'report']);
});

test('a job that a stopping worker cancels is taken by another', async () => {
  const stopping = createWorker(quick, (_job, _token, signal) => {
    const work = setTimeout(60_000, undefined, { signal });
    void stopping.pause(true);
    stopping.cancelAllJobs();
    return work;
  });
  const queue = createQueue(quick);
  await Promise.all([once(stopping, 'failed'), queue.add('job', {})]);
  expect(await queue.getFailedCount()).toBe(0);
  const [job] = await once(createWorker(quick, failUntil(1)), 'completed');
  expect(job.attemptsMade).toBe(2);
});

test("when retryAfter throws, the job keeps its own failure and the strategy's delay", async () => {
  const report = jest.spyOn(console, 'error').mockImplementation(() => {});
  const retryAfter = (error: unknown) => (error as { response: { wait: number } }).response.wait;
  expect(await runJob(new ExponentialBackoffStrategy(50, 3, exact), fail, { retryAfter })).toEqual({
    state: 'failed',
    attempts: 3,
    failedReason: 'boom',
    delays: [50, 100],
  });
  expect(report).toHaveBeenCalledTimes(2);
});

test.each([
  ['the job options, retries', bullmqJobOptions(quick), 3],
  ["only the queue's defaults, runs once", undefined, 1],
])('a child in a flow, with %s', async (_name, opts, attempts) => {
  const queue = createQueue(quick);
  const flows = new FlowProducer({ connection: { url: redis.url } });
  stops.push(() => flows.close());
  createWorker(quick, fail);
  await flows.add({
    name: 'parent',
    queueName: 'jobs',
    opts,
    children: [{ name: 'child', queueName: 'jobs', opts }],
  });
  await waitUntil(async () => (await queue.getFailedCount()) === 1);
  expect(await queue.getFailed()).toMatchObject([{ name: 'child', attemptsMade: attempts }]);
});

test('no job is lost when one of two worker processes is killed while jobs are in their back-off', async () => {
  const start = (name: string) =>
    launch(process.execPath, [join(__dirname, 'worker.mjs'), redis.url, name], 'ready');
  const workers = await Promise.all([start('doomed'), start('survivor')]);
  stops.push(...workers.map((worker) => () => kill(worker)));
  const queue = createQueue(new NoWaitingBackoffStrategy(3));
  await queue.addBulk(Array.from({ length: 40 }, () => ({ name: 'job', data: {} })));

  await waitUntil(async () => (await queue.getDelayedCount()) === 40);
  await kill(workers[0]);
  expect((await queue.getDelayed()).map((job) => job.failedReason)).toContain('doomed');

  await waitUntil(async () => (await queue.getCompletedCount()) === 40);
  expect((await queue.getCompleted()).map((job) => job.returnvalue)).toEqual(Array(40).fill('survivor'));
});
