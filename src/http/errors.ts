// The one shape of every error that the API gives.
import type { Context } from "hono";
import { HTTPException } from "hono/http-exception";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { EdgetickError } from "../core/errors.ts";

/** The HTTP status of each error code. Any other code is the caller's mistake, and gets 400. */
const STATUS: Readonly<Record<string, ContentfulStatusCode>> = {
  unauthorized: 401,
  forbidden: 403,
  bad_origin: 403,
  kicked: 403,
  banned: 403,
  refused: 403,
  not_found: 404,
  unknown_game: 404,
  unknown_queue: 404,
  full: 409,
  locked: 409,
  not_ended: 409,
  party_full: 409,
  too_many_matches: 409,
  replaced: 409,
  code_taken: 409,
  update_needed: 409,
  ended: 410,
  replay_erased: 410,
  too_large: 413,
  upgrade_required: 426,
  rate_limited: 429,
  cannot_open: 500,
  misconfigured: 500,
  internal: 500,
  busy: 503,
  unfinished: 503,
};

export class RateLimited extends EdgetickError {
  readonly waitSeconds: number;

  constructor(what: string, waitSeconds: number) {
    super("rate_limited", `Too many ${what}. Try again in ${waitSeconds} s.`);
    this.waitSeconds = waitSeconds;
  }
}

function asEdgetickError(error: Error): EdgetickError {
  if (error instanceof EdgetickError) return error;
  if (error instanceof HTTPException && error.status < 500) {
    return new EdgetickError("bad_request", `${error.message}. Send a JSON object, as application/json.`);
  }
  console.error(error);
  return new EdgetickError("internal", "The server failed. Its log says why.");
}

export function errorResponse(thrown: Error, c: Context): Response {
  const error = asEdgetickError(thrown);
  const { code, message } = error;
  if (code === "misconfigured") console.error(message);
  if (error.cause) console.error(error.cause);
  if (code === "unauthorized") c.header("WWW-Authenticate", "Bearer");
  if (STATUS[code] === 503) c.header("Retry-After", "1");
  if (error instanceof RateLimited) c.header("Retry-After", String(error.waitSeconds));
  return c.json({ error: { code, message } }, STATUS[code] ?? 400);
}
