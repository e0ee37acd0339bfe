// Lookup tables for clients' errors. Prefer a generic word pattern to an entry for a single client.

/** The statuses of the category `non-retryable`. The default rule retries every other status. */
export const NON_RETRYABLE_STATUSES: readonly number[] = [
  400, 401, 402, 403, 405, 406, 407, 410, 411, 412, 413, 414, 415, 416, 417, 422, 426, 428, 431, 451,
];

/** 520 to 524 are a CDN that cannot reach its origin, and 529 is an overloaded API. */
export const TRANSIENT_STATUSES: readonly number[] = [
  408, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524, 529,
];

/** A 403 or a 413 is `throttled` only with a retry-after delay, or a message that matches `THROTTLING_MESSAGE`. */
export const THROTTLING_STATUSES: readonly unknown[] = [403, 413, 429];
export const THROTTLING_MESSAGE = /rate.?limit|too many requests|throttl|try again later/i;

/** What a label indicates. A label is an error's class or name, or a code, type or reason on the error or in its body. */
export type ErrorTag = keyof typeof WORD_PATTERNS | keyof typeof LABEL_PATTERNS;

/** Matched against a label's words, lower-cased and separated by spaces, so that any casing convention matches. */
export const WORD_PATTERNS = {
  'non-retryable': [
    // An exhausted billing quota, or a failed conditional write. AWS may prefix a namespace.
    /^(insufficient (quota|credits?|(credit )?balance)|credit balance exhausted)$/,
    /^(((\w+|api key) )?spend|organization usage) limit (exceeded|reached)$|^daily limit (exceeded|reached)( unreg|402)?$/,
    /^billing (error|disabled|required|not (active|enabled)|(hard|tier) limit (reached|exceeded))$|(^|v\d+ )conditional check failed( exception)?$/,
  ],
  throttled: [
    /\b(throttl(ed|ing|e$)|rate ?limit|too ?many ?requests|throughput exceeded|request (rate|limit) (too|exceeded))/,
    /^(rate ?exceeded|slow ?down|resource ?exhausted)/,
  ],
  transient: [
    /capacity|overload|busy\b|(?<!non ?|not? ?|un)retry ?(able|later)|try ?again|temporar|transient|resuming/,
    /not ?ready|request ?timeout|(^|service ?)unavailable|(limit|rate) ?exceeded|rate ?too|resource ?exhausted/,
    /throttl|rate ?limit|slow ?down/,
  ],
  conflict: [/conflict|concurren|contention|deadlock|in ?progress|not ?complete/],
  timeout: [/(time ?out( ?error| ?exception)?|timed ?out)$/],
  'client-error': [
    /constraint|validation|optimistic lock/,
    // An ORM's missing row, the equivalent of a 404
    /\b(not found|no (result|rows)|empty result|row missing)( error| exception)?$/,
  ],
};

/** Matched against a label verbatim. */
export const LABEL_PATTERNS = {
  // axios, got, openai and Anthropic, and Next.js
  abort: [/^(AbortError|Cancel(ed)?Error|APIUserAbortError|ResponseAborted)$/],
  'non-retryable-graphql': [
    // GraphQL's 400, 401 and 403. These override a 500, which Apollo Server sends for any error from its `context`.
    /^(BAD_REQUEST|BAD_USER_INPUT|FORBIDDEN|UNAUTHENTICATED|INSUFFICIENT_SCOPES|UNPROCESSABLE)$/,
    /^GRAPHQL_(PARSE|VALIDATION)_FAILED$/,
  ],
  'non-retryable-without-status': [
    // OpenAI and Anthropic in mid-stream, and a wrong key for Slack or PostgREST
    /^((invalid_request|authentication|permission)_error|invalid_auth|not_authed|token_revoked|PGRST30[1-3])$/,
    // SQLSTATE: bad data, a null or check violation, a failed login, a lack of rights, and a syntax error
    /^(22\w{3}|23502|23514|28\w{3}|42501|42601)$/,
    // undici: a `content-length` that is not the body's length, or another invalid argument
    /^UND_ERR_(REQ_CONTENT_LENGTH_MISMATCH|INVALID_ARG)$/,
    // MySQL and SQLite
    /^ER_((PARSE|SYNTAX)_ERROR|\w*ACCESS_DENIED\w*)$/,
    /^(ER|WARN)_(BAD_NULL|NO_DEFAULT|(TRUNCATED_)?WRONG_VALUE|DATA_TRUNC|CHECK_CONSTRAINT|CONSTRAINT_FAILED)/,
    /^SQLITE_CONSTRAINT_(NOTNULL|CHECK)$/,
    // Prisma, and its driver adapters
    /^(P10[01]0|P20(0[04-79]|1[1-39]|20)|PrismaClientValidationError|NullConstraintViolation)$/,
    /^(RUNTIME\.(ARGUMENT_INVALID|ENCODE_FAILED)|ORM\.(ARGUMENT_INVALID|FIELD_(IMMUTABLE|REQUIRED|UNKNOWN)))$/,
    // MongoDB: a bad value, type or update, a lack of rights, a failed login, and a failed validation
    /^Mongo (2|9|13|14|18|40|66|121)$/,
  ],
  // A duplicate key, a missing row or a conflict: the equivalents of a 404 or a 409.
  'client-error': [/^((23|40|42|P0|PGRST)\w{3}|P20\d\d|Mongo 11000)$/],
  unavailable: [
    // Node
    /^E(ADDR(INUSE|NOTAVAIL)|AI_AGAIN|CONN(ABORTED|ECTION|REFUSED|RESET)|(HOST|NET)(DOWN|UNREACH)|NOTFOUND|PIPE)$/,
    /^ERR_HTTP2_(GOAWAY_SESSION|INVALID_SESSION|SESSION_ERROR)$/,
    // undici, got and Bun
    /^(UND_ERR_SOCKET|(UND_ERR_RES|ERR_HTTP)_CONTENT_LENGTH_MISMATCH|Connection(Closed|Refused)|FailedToOpenSocket)$/,
    // MySQL: no connection, too many of them, and a server that is stopping
    /^(PROTOCOL_CONNECTION_LOST|ER_(CON_COUNT_ERROR|TOO_MANY_USER_CONNECTIONS|USER_LIMIT_REACHED|SERVER_SHUTDOWN))$/,
    // MongoDB, with the codes that its drivers retry: a network failure, a shutdown and a failover
    /^Mongo(Network|ServerSelection|PoolCleared)Error$|^Shutdown|SteppedDown|^NotWritable/,
    /^Mongo (6|7|89|91|134|189|262|9001|10107|11600|11602|13435|13436)$/,
    // ioredis and node-redis
    /^(MaxRetriesPerRequest|ClusterAllFailed|SocketClosedUnexpectedly|ClientOffline)Error$/,
    // kafkajs
    /^(KafkaJS(Broker|GroupCoordinator)NotFound|BROKER_NOT_AVAILABLE)$/,
    // OpenAI and Anthropic in mid-stream, and GraphQL
    /^(api_error|server_error|INTERNAL_SERVER_ERROR)$/,
    // SQLSTATE, Prisma and PostgREST: no connection, too many of them, and a server that is stopping or starting
    /^(0800[0136]|53300|57P0[1235]|P10(0[128]|17)|P20(24|37)|PGRST00[0-3])$/,
    /^(DatabaseNotReachable|DRIVER\.CONNECTION_FAILED)$/,
  ],
  // A request with no response. An invalid certificate or URL has the same label, so a cause takes precedence.
  'no-response': [/^(ERR_NETWORK|ERR_HTTP2_STREAM_CANCEL|\w*ConnectionError)$/],
  // Prisma 8 and kafkajs set `transient` or `retriable` to false on these, though a later attempt may succeed.
  'unreliable-flag': [
    /^(SqlConnectionError|KafkaJS(NumberOfRetriesExceeded|(Lock)?Timeout|GroupCoordinatorNotFound))$/,
    /^(BROKER_NOT_AVAILABLE|(REBALANCE|REASSIGNMENT)_IN_PROGRESS)$/,
  ],
};

/** The only class names that may give an error a non-retryable tag. */
export const NON_RETRYABLE_CLASS = /^(ConditionalCheckFailedException|PrismaClientValidationError)$/;

/** Retryable in spite of a 400, as the next attempt has a new transaction (Firestore) or a new signature (AWS). */
export const STALE_MESSAGE = /transaction has expired|^Signature expired: /m;
/** Identifies openai's abort in a minified bundle, where its class name is lost, and a gRPC client's cancellation. */
export const ABORT_MESSAGE = /^Request was aborted\.$|^1 CANCELLED: Cancelled on client$/;
/** Identifies openai's timeout in a minified bundle. Its cause is an abort. */
export const TIMEOUT_MESSAGE = /^Request timed out\.$/;
/** MariaDB's failed check, to which mysql2 gives the name of another error. */
export const NON_RETRYABLE_MESSAGE = /^CONSTRAINT `.+` failed for `/;

/** Connection failures that have no label, and so are identified by their message. */
const UNAVAILABLE_MESSAGES: readonly RegExp[] = [
  // Node, when a client has dropped or replaced the code
  /^(connect|read|write) E(CONN(REFUSED|RESET)|PIPE|TIMEDOUT)\b/,
  // Chromium, Safari and Firefox. Sentry adds the host.
  /^(Failed to fetch|Load failed|NetworkError when attempting to fetch resource\.)( \(\S+\))?$/,
  /^network error$/,
  /^The (Internet connection appears to be offline|network connection was lost)\.?$/,
  // React Native, Bun and Cloudflare Workers
  /^(Network request failed| ?A network error occurred\.|Network connection lost\.?)$/,
  // Deno
  /: (tcp connect error|dns error|connection closed before message completed)|^error reading a body from connection/,
  /(Connection reset by peer|Broken pipe) \(os error/,
  /^error sending request for url(?!.*certificate)/,
  // axios, when a body is cut short. Its code also stands for a body that is too long.
  /^stream has been aborted$/,
  // undici, when a chunked body is cut short on a connection that is not kept alive
  /^Response does not match the HTTP\/1\.1 protocol \(Invalid EOF state\)$/,
  // node:http2. The same code also stands for a malformed request.
  /^Stream closed with error code NGHTTP2_(REFUSED_STREAM|INTERNAL_ERROR|ENHANCE_YOUR_CALM)$/,
  // got and undici over HTTP/2
  /^The HTTP\/2 stream has been early terminated$/,
  /^HTTP\/2: (?!"frameError")/,
  // The AWS SDK over HTTP/2
  /^Unexpected error: http2 request did not get a response$/,
  // @grpc/grpc-js, for a stream that the server dropped
  /^13 INTERNAL: Received RST_STREAM/,
  // Stripe, which drops the status of a gateway's error page
  /Invalid JSON received from the Stripe API$/,
  // ioredis, which names it `AbortError`
  /^Command aborted due to connection close$/,
  // ioredis: its `commandTimeout` and `socketTimeout`, and a command with no connection and no offline queue
  /^(Command timed out$|Socket timeout\. Expecting data|Stream isn't writeable and enableOfflineQueue)/,
  // Redis, while it starts, fails over or has too many connections
  /^((LOADING|CLUSTERDOWN|MASTERDOWN) |ERR max number of clients reached$)/,
  // mysql2
  /^Can't add new command when connection is in closed state$/,
  // pg
  /^Connection terminated (unexpectedly|due to connection timeout)$/,
  /^(timeout expired|timeout exceeded when trying to connect|Query read timeout)$/,
  /^Client has encountered a connection error/,
];
export const UNAVAILABLE_MESSAGE = /* @__PURE__ */ joinPatterns(UNAVAILABLE_MESSAGES);
export const NO_RESPONSE_MESSAGE = /(^|: )fetch failed$|^(terminated|Connection error\.)$/;

/** undici's message for a proxy that rejected a CONNECT. The error's name is `AbortError`. */
export const PROXY_RESPONSE_MESSAGE = /^Proxy response \((\d+)\)/;

/** The HTTP equivalent of each gRPC code. A CANCELLED (1) that the client didn't cause means that the server stopped. */
// prettier-ignore
export const GRPC_STATUSES: Readonly<Record<number, number>> = {
  1: 503, 3: 400, 4: 504, 5: 404, 6: 412, 7: 403, 8: 429, 9: 412, 10: 409, 11: 416, 12: 405, 14: 503, 16: 401,
};
/** gRPC's 413, which shares RESOURCE_EXHAUSTED with its 429. */
export const GRPC_TOO_LARGE = /(message|size) larger than/;
/** A negative value forbids a retry. */
export const GRPC_PUSHBACK_HEADER = 'grpc-retry-pushback-ms';

/** Headers whose value, "true" or "false", states whether to retry. */
export const SHOULD_RETRY_HEADERS: readonly string[] = ['x-should-retry', 'stripe-should-retry'];

/** Retry-after headers in milliseconds. They are more precise than `Retry-After`, and so take precedence. */
export const MILLISECOND_HEADERS: readonly string[] = [
  'retry-after-ms',
  'x-ms-retry-after-ms',
  'x-amz-retry-after',
  GRPC_PUSHBACK_HEADER,
];

/** GitHub requires a delay of one minute after this message, unless a header specifies another. */
export const SECONDARY_LIMIT_MESSAGE = /secondary rate limit/;

function joinPatterns(patterns: readonly RegExp[]): RegExp {
  return new RegExp(patterns.map(({ source }) => source).join('|'));
}
