// When a socket counts as dead, and when the next socket or request is tried.

/**
 * A socket this silent is dead.
 * It is longer than the worst cellular stall, and than a strict lockstep turn can wait.
 */
export const SILENCE_MS = 6000;
/** While nothing ticks, pings show both ends that the link is alive, without waking the match. */
export const PING_EVERY_MS = 15_000;
const FIRST_RETRY_MS = 150;
/** A restart takes seconds, so retries stay quick for a while. After that they slow down. */
const QUICK_RETRY_MS = 1000;
const QUICK_RETRIES = 40;
/** After an outage players have 10 s to return and to move, so a retry must come well within that. */
const SLOW_RETRY_MS = 5000;
/** A join fails once nothing has arrived for this long. A match that was joined is retried for as long as it is open. */
export const GIVE_UP_JOIN_MS = 20_000;
/** A connection that lasts this long has succeeded, and resets the back-off. */
export const STABLE_MS = 1000;
/** The link closes for good once this many connections in a row have brought a message that cannot be read. */
export const MAX_READ_ERRORS = 5;
/** A connection that is read for this long without an error starts that count again. */
export const FORGET_READ_ERRORS_MS = 10_000;
/** A phone's radio takes about this long to wake. A wrong guess costs only a reconnection. */
const CHECK_MARGIN_MS = 150;
/** A new socket takes this many round trips to its first message: TCP, TLS, the upgrade and the hello. */
export const CONNECT_ROUND_TRIPS = 4;
/** How long a leave may go unanswered before it is sent again. A needless repeat costs one refused socket. */
export const LEAVE_ANSWER_MS = 2_000;
/** A close on a dead link is never answered, and the next join should not wait on it for long. */
export const CLOSE_WAIT_MS = 2_000;
/** A queue keeps a silent player's place for about this long, so trying for longer is no use. */
export const MAX_FAILED_POLLS = 30;
export const POLL_RETRY_MS = 1_000;

/** How long a check of the link waits for each round trip. */
export function checkTimeoutMs(rttMs: number): number {
  return 1.5 * rttMs + CHECK_MARGIN_MS;
}

/**
 * The pause after `retries` failures in a row.
 * `random` is 32 bits, which spread out the clients of a restarted match.
 */
export function retryDelayMs(retries: number, random: number): number {
  const ceilingMs = retries < QUICK_RETRIES ? Math.min(QUICK_RETRY_MS, FIRST_RETRY_MS * 1.5 ** retries) : SLOW_RETRY_MS;
  return ceilingMs * (0.5 + (random >>> 0) / 2 ** 33);
}
