import type { ErrorCategory } from '../../src/failure/error-category.js';
import { createHttpError, failure, getCategory } from './shapes.js';

const refused = failure({ code: 'ECONNREFUSED' });
const createAdapterError = (cause: object) => failure({ name: 'DriverAdapterError', cause });
const createRawQueryError = (cause: object) =>
  failure({ code: 'P2010', meta: { driverAdapterError: createAdapterError(cause) } });
const createKafkaError = (fields: object) => failure({ retriable: false, ...fields });

test.each<[string, ErrorCategory, unknown]>([
  [
    "Prisma 8's refused connection",
    'unavailable',
    failure({ name: 'SqlConnectionError', transient: false, cause: refused }),
  ],
  [
    "Prisma 8's positive flag",
    'retry-advised',
    failure({ name: 'SqlConnectionError', transient: true, cause: { code: '40003' } }),
  ],
  [
    "an application's flag around a refused connection",
    'non-retryable',
    failure({ transient: false, cause: refused }),
  ],
  ["Prisma 7's check violation", 'non-retryable', createRawQueryError({ originalCode: '23514' })],
  ["Prisma 7's unreachable database", 'unavailable', createRawQueryError({ kind: 'DatabaseNotReachable' })],
  ["Prisma 7's code of another database", 'client-error', createRawQueryError({ originalCode: '1062' })],
  ["Prisma 7's conflict at COMMIT", 'client-error', createAdapterError({ originalCode: '40001' })],
  ["Prisma 7's reset at COMMIT", 'unavailable', createAdapterError({ kind: 'ConnectionClosed' })],
  ["a `kind` that is not Prisma's", 'unknown', failure({ cause: { kind: 'ConnectionClosed' } })],
  ["kafkajs's MESSAGE_TOO_LARGE", 'non-retryable', createKafkaError({ type: 'MESSAGE_TOO_LARGE' })],
  ["kafkajs's invalid argument", 'non-retryable', createKafkaError({ name: 'KafkaJSNonRetriableError' })],
  [
    "kafkajs's wrapper",
    'unavailable',
    createKafkaError({ name: 'KafkaJSNonRetriableError', cause: refused }),
  ],
  [
    "kafkajs's last retry",
    'unavailable',
    createKafkaError({ name: 'KafkaJSNumberOfRetriesExceeded', cause: refused }),
  ],
  ["kafkajs's timeout", 'timeout', createKafkaError({ name: 'KafkaJSTimeout' })],
  ["kafkajs's lock timeout", 'timeout', createKafkaError({ name: 'KafkaJSLockTimeout' })],
  [
    "kafkajs's missing coordinator",
    'unavailable',
    createKafkaError({ name: 'KafkaJSGroupCoordinatorNotFound' }),
  ],
  ["kafkajs's rebalance", 'client-error', createKafkaError({ type: 'REBALANCE_IN_PROGRESS' })],
  [
    "the lost connection of Confluent's client",
    'unavailable',
    createKafkaError({ name: 'KafkaJSConnectionError', abortable: false }),
  ],
  [
    "tRPC's status in a batch",
    'non-retryable',
    failure({ data: { httpStatus: 422 }, meta: { response: { status: 207, headers: {} } } }),
  ],
  ["a status in tRPC's response", 'unavailable', failure({ meta: { response: { status: 503 } } })],
  [
    'an httpStatus in the body of a response',
    'unavailable',
    Object.assign(createHttpError(503), { data: { httpStatus: 422 } }),
  ],
])('the category of %s is %s', (_failure, expected, error) => {
  expect(getCategory(error)).toBe(expected);
});

test.each([6, 7, 89, 91, 134, 189, 262, 9001, 10107, 11600, 11602, 13435, 13436])(
  "MongoDB's code %d is an outage",
  (code) => {
    expect(getCategory(failure({ name: 'MongoServerError', code }))).toBe('unavailable');
  },
);

test.each(
  `EntityNotFoundError NotFoundException NoResultError SequelizeEmptyResultError RUNTIME.NO_ROWS
  ORM.RELATION_ROW_MISSING OptimisticLockVersionMismatchError`.split(/\s+/),
)('%s is no outage', (name) => {
  expect(getCategory(failure({ name }))).toBe('client-error');
});
