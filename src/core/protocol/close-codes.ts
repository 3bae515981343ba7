export const FIRST_CLOSE_CODE = 4000;

/** The reasons after which a client never retries. Their codes count up from `FIRST_CLOSE_CODE`, so add only at the end. */
export const FINAL_REASONS = [
  "left",
  "bad_message",
  "too_large",
  "rate_limited",
  "bad_token",
  "update_needed",
  "replaced",
  "kicked",
  "ended",
  "not_found",
  "cannot_open",
  "banned",
] as const;

function numberReasons(): Readonly<Record<CloseReason, number>> {
  const finals = FINAL_REASONS.map((reason, index) => [reason, FIRST_CLOSE_CODE + index]);
  return { ...Object.fromEntries(finals), silent: 4100, too_slow: 4101 };
}

/** Why the server closed a socket. A client retries after codes from 4100 up, and never below. */
export const CLOSE_CODES = /* @__PURE__ */ numberReasons();

export type CloseReason = (typeof FINAL_REASONS)[number] | "silent" | "too_slow";

/** The only text frames. The platform answers them without waking a hibernating match. */
export const PING = "ping";
export const PONG = "pong";
