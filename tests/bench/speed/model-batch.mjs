// A mixed batch through the openai client, against limits on both calls and tokens. A second stands for the minute.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { seeded } from '../../support/random.cjs';

/** Each of the two limits is the tighter one in some windows. */
const LIMITS = { calls: 250, tokens: 150_000, windowMs: 1_000 };

const random = seeded(1);
const pickBetween = (min, max) => Math.round(min + random() * (max - min));
const weights = Array.from({ length: 1_000 }, () =>
  random() < 0.1 ? pickBetween(2_000, 6_000) : pickBetween(150, 250),
);
const totalWeight = weights.reduce((sum, weight) => sum + weight);
const quotaCount = Math.max(weights.length / LIMITS.calls, totalWeight / LIMITS.tokens);

/** The server has its own process, so that the client can't hold up its clock. */
async function createService(algorithm) {
  const { default: OpenAI } = await import('openai');
  const server = fork(new URL('model-server.mjs', import.meta.url), [
    JSON.stringify({ ...LIMITS, algorithm }),
  ]);
  const [baseURL] = await once(server, 'message');
  const client = new OpenAI({ apiKey: 'dummy', baseURL, maxRetries: 0 });
  const self = {
    throttled: 0,
    call: (size) =>
      client.chat.completions
        .create({ model: 'dummy', max_tokens: size, messages: [{ role: 'user', content: 'Hello' }] })
        .withResponse()
        .catch((error) => {
          if (error.status === 429) self.throttled++;
          throw error;
        }),
  };
  return self;
}

export function defineModelBatch(algorithm) {
  const { calls, tokens, windowMs } = LIMITS;
  const isTokenBucket = algorithm === 'token bucket';
  return {
    calls: weights.length,
    weights,
    limits: { maxRate: { calls, per: windowMs }, maxWeight: { weight: tokens, per: windowMs } },
    hasOpenAiHeaders: isTokenBucket,
    rounds: 1,
    /** Until the quota covers the last call, as if calls took no time. */
    minSeconds: (((isTokenBucket ? quotaCount : Math.ceil(quotaCount)) - 1) * windowMs) / 1000,
    createService: () => createService(algorithm),
  };
}
