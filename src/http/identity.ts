// Identifies the caller: a guest with a token that this server signed, or one of the author's own accounts.
import type { Context } from "hono";
import { sign, verify } from "hono/jwt";
import { fail } from "../core/errors.ts";
import type { Services } from "../matchmaking/services.ts";
import type { Config } from "./config.ts";
import type { Account } from "./options.ts";

/** Marks a guest's token and id, so that neither can be taken for an account's. */
const GUEST = "guest:";
/** Each visit renews the token, so only a guest who stays away this long is forgotten. */
const GUEST_LIFETIME_SECONDS = 365 * 86_400;
export const MAX_ID_LENGTH = 128;
/** The name of the Ledger that holds the signing key. No game can have this name. */
const IDENTITY_LEDGER = "/identity";

function bearerOf(request: Request): string | undefined {
  return /^Bearer +(\S.*)$/i.exec(request.headers.get("authorization") ?? "")?.[1];
}

export class Identities {
  readonly #config: Config;
  readonly #services: Services;
  #key: CryptoKey | undefined;

  constructor(config: Config, services: Services) {
    this.#config = config;
    this.#services = services;
  }

  /** Renews the request's guest token if it is valid, and otherwise issues one for a new guest. */
  async issueGuest(c: Context): Promise<string> {
    if (!this.#config.guests)
      fail("unauthorized", "This server takes no guests. Give createClient your account's token.");
    const sub = (await this.#guestOf(bearerOf(c.req.raw) ?? "")) ?? crypto.randomUUID();
    const exp = Math.floor(Date.now() / 1000) + GUEST_LIFETIME_SECONDS;
    return GUEST + (await sign({ sub, exp }, await this.#signingKey(), "HS256"));
  }

  /** Throws "unauthorized". No message or log line repeats the token. */
  async identify(c: Context): Promise<Account> {
    if (!bearerOf(c.req.raw))
      fail("unauthorized", "Send a token, as Authorization: Bearer. POST /v1/guests gives one.");
    const account = await this.find(c.req.raw, c.env);
    return account ?? fail("unauthorized", "That token is forged, expired or from another server. Sign in again.");
  }

  /** The player whose token the request carries, or null. */
  async find(request: Request, env: object): Promise<Account | null> {
    const token = bearerOf(request);
    if (!token) return null;
    if (!token.startsWith(GUEST)) return this.#accountOf(token, request, env);
    const guest = this.#config.guests ? await this.#guestOf(token) : null;
    return guest ? { id: GUEST + guest } : null;
  }

  async #accountOf(token: string, request: Request, env: object): Promise<Account | null> {
    let account: Account | null | undefined;
    try {
      account = await this.#config.authenticate?.(token, { request, env });
    } catch (error) {
      // JWT libraries refuse a token by throwing, and some put the token in the message, so it is removed.
      console.warn(`authenticate refused a token by throwing: ${String(error).replaceAll(token, "(the token)")}`);
    }
    if (!account) return null;
    const { id, name } = account;
    if (
      typeof id !== "string" ||
      !id ||
      id.length > MAX_ID_LENGTH ||
      id.startsWith(GUEST) ||
      typeof (name ?? "") !== "string"
    ) {
      fail(
        "misconfigured",
        `authenticate must return null, or { id, name? } with an id of 1 to ${MAX_ID_LENGTH} characters that does not start with "${GUEST}".`,
      );
    }
    return { id, name };
  }

  async #guestOf(token: string): Promise<string | null> {
    if (!token.startsWith(GUEST)) return null;
    // Fetch the key outside the try, so that an unreachable Ledger does not turn a known guest into a new one.
    const key = await this.#signingKey();
    try {
      return (await verify(token.slice(GUEST.length), key, "HS256")).sub as string;
    } catch {
      return null;
    }
  }

  /**
   * Caches the key itself, not a promise of it: a Worker's pending promise never settles once its request has ended.
   */
  async #signingKey(): Promise<CryptoKey> {
    if (this.#key) return this.#key;
    const secret = new TextEncoder().encode(
      await this.#services.ledgerAt(IDENTITY_LEDGER)((ledger) => ledger.signingKey()),
    );
    return (this.#key = await crypto.subtle.importKey("raw", secret, { name: "HMAC", hash: "SHA-256" }, false, [
      "sign",
      "verify",
    ]));
  }
}
