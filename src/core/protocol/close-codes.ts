/** Why the server closed a socket. A client retries after codes from 4100 up, and never below. */
export const CLOSE_CODES = {
  left: 4000,
  bad_message: 4001,
  too_large: 4002,
  rate_limited: 4003,
  bad_token: 4004,
  update_needed: 4005,
  replaced: 4006,
  kicked: 4007,
  ended: 4008,
  not_found: 4009,
  cannot_open: 4010,
  banned: 4011,
  silent: 4100,
  too_slow: 4101,
} as const;

export type CloseReason = keyof typeof CLOSE_CODES;

/** The only text frames. The platform answers them without waking a hibernating match. */
export const PING = "ping";
export const PONG = "pong";
