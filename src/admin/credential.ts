// Decides whether a request is an operator's. Every route of the console asks this first.
import type { Context } from "hono";
import { timingSafeEqual } from "hono/utils/buffer";
import { fail } from "../core/errors.ts";
import { RateLimited } from "../http/errors.ts";
import type { AdminOptions } from "../http/options.ts";
import type { HttpPorts } from "../http/ports.ts";
import { RateLimiter, networkOf } from "../matchmaking/rate-limiter.ts";

/** Each isolate counts guesses by itself, so the secret's length is what makes guessing hopeless. */
const MIN_SECRET_LENGTH = 32;
/** Enough for an operator who mistypes. */
export const WRONG_GUESSES_A_MINUTE = 10;
/** Anyone can cause these lines, so there is one in this time. */
const LOG_EVERY_MS = 60_000;
const MAX_OPERATOR_LENGTH = 128;
/** The launcher sets this to a new random value for each `npm start`. No file holds it, so no deploy does. */
const LOCAL_SECRET = "EDGETICK_LOCAL_ADMIN_SECRET";
const LOOPBACK = /^(::1|(::ffff:)?127(\.\d{1,3}){3})$/;

type Variables = Readonly<Record<string, unknown>> | undefined;

/** Why this value cannot be the secret, or null if it can. */
function flawOf(secret: string): string | null {
  if (secret === "") return "is not set";
  if (secret.length < MIN_SECRET_LENGTH) return `has fewer than ${MIN_SECRET_LENGTH} characters`;
  return /^[ -~]+$/.test(secret) ? null : "has characters outside ASCII, which a header cannot carry";
}

/** A secret that was piped in from a file ends with a newline. */
function trimmed(value: unknown): string {
  return typeof value === "string" ? value.trim() : "";
}

/** False for a request that another origin's page made. Its cookies may be an operator's. */
export function isSameOrigin(c: Context): boolean {
  const [origin, site = "none"] = [c.req.header("origin"), c.req.header("sec-fetch-site")];
  return ["same-origin", "none"].includes(site) && (origin === undefined || origin === new URL(c.req.url).origin);
}

export class Credential {
  readonly #options: AdminOptions;
  readonly #addressOf: HttpPorts["addressOf"];
  readonly #guesses = new RateLimiter(WRONG_GUESSES_A_MINUTE);
  #loggedAtMs = -Infinity;

  constructor(options: AdminOptions, addressOf: HttpPorts["addressOf"]) {
    this.#options = options;
    this.#addressOf = addressOf;
  }

  /** The operator's name for the audit log, or null. Throws `"forbidden"` or `"rate_limited"`. */
  async operatorOf(c: Context): Promise<string | null> {
    // Its credential is not even read, so another origin can neither test one nor use up an operator's guesses.
    if (!isSameOrigin(c)) return null;
    const address = this.#addressOf(c.req.raw);
    const network = networkOf(address);
    this.#checkGuesses(network);
    const operator = await this.#identify(c, address);
    // Guesses that were sent together are judged one by one, so a burst gets no more answers than a trickle.
    this.#checkGuesses(network);
    // `authorize` may read a credential from anywhere in the request, so each of its refusals counts as a guess.
    const isGuess = c.req.header("authorization") !== undefined || this.#options.authorize !== undefined;
    if (operator === null && isGuess) this.#guesses.take(network, Date.now());
    return operator;
  }

  #checkGuesses(network: string): void {
    const waitSeconds = this.#guesses.waitSeconds(network, Date.now());
    if (waitSeconds > 0) throw new RateLimited("wrong credentials from this address", waitSeconds);
  }

  async #identify(c: Context, address: string): Promise<string | null> {
    const env = c.env as Variables;
    const given = /^Bearer +(.+)$/i.exec(c.req.header("authorization") ?? "")?.[1] ?? "";
    const local = trimmed(env?.[LOCAL_SECRET]);
    const isLocal = flawOf(local) === null && LOOPBACK.test(address);
    if (isLocal && (await timingSafeEqual(local, given))) return "local";
    if (this.#options.authorize) return this.#authorize(c);

    const secret = trimmed(this.#options.secret ? await this.#options.secret(env) : env?.ADMIN_SECRET);
    const flaw = flawOf(secret);
    if (flaw === null) return (await timingSafeEqual(secret, given)) ? "operator" : null;
    if (isLocal) return null;
    this.#log(
      `The console refuses every request, because its secret ${flaw}. Make one with \`openssl rand -hex 32\`, and set it ` +
        `with \`wrangler secret put${this.#options.secret ? "" : " ADMIN_SECRET"}\`.`,
    );
    return fail("forbidden", "The console is switched off. The Worker's log says why.");
  }

  async #authorize(c: Context): Promise<string | null> {
    try {
      const operator: unknown = await this.#options.authorize!(c.req.raw, { env: c.env });
      if (typeof operator === "string") return operator.slice(0, MAX_OPERATOR_LENGTH) || null;
      if (operator) this.#log("The console's authorize() must return the operator's name or null, so it refused.");
    } catch (error) {
      this.#log("The console's authorize() threw, so it refused.", error);
    }
    return null;
  }

  #log(...line: unknown[]): void {
    if (Date.now() - this.#loggedAtMs < LOG_EVERY_MS) return;
    this.#loggedAtMs = Date.now();
    console.error(...line);
  }
}
