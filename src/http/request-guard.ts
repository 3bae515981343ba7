// What a request must pass before it reaches an object: its origin, its rate, its identity and its version.
import type { Context, MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { fail } from "../core/errors.ts";
import type { Entrant } from "../match/ports.ts";
import { type Region, type Whereabouts, nearestRegion } from "../matchmaking/regions.ts";
import { type Config, type HostedGame, hostedGame } from "./config.ts";
import { RateLimited } from "./errors.ts";
import { Identities } from "./identity.ts";
import { displayName } from "./names.ts";
import type { Account } from "./options.ts";
import { RateLimiter, networkOf } from "./rate-limiter.ts";
import type { JoinBody } from "./schemas.ts";

/** Chromium's own ceiling. Each preflight is a billed request. */
const PREFLIGHT_CACHE_SECONDS = 7_200;

export const isUpgrade = (c: Context): boolean => c.req.header("upgrade")?.toLowerCase() === "websocket";

export function regionOf(c: Context, named: Region | undefined): Region {
  return named ?? nearestRegion(c.req.raw.cf as Whereabouts | undefined);
}

function spend(limiter: RateLimiter, key: string, what: string): void {
  const waitSeconds = limiter.take(key, Date.now());
  if (waitSeconds > 0) throw new RateLimited(what, waitSeconds);
}

const addressOf = (c: Context): string => networkOf(c.req.header("cf-connecting-ip") ?? "");

export class RequestGuard {
  readonly identities: Identities;
  readonly #config: Config;
  readonly #byAddress: RateLimiter;
  readonly #byPlayer: RateLimiter;
  readonly #creates: RateLimiter;

  constructor(config: Config) {
    this.#config = config;
    this.identities = new Identities(config);
    this.#byAddress = new RateLimiter(config.limits.requestsPerMinutePerAddress);
    this.#byPlayer = new RateLimiter(config.limits.requestsPerMinutePerPlayer);
    this.#creates = new RateLimiter(config.limits.createsPerMinutePerAddress);
  }

  /** A browser does not apply CORS to a WebSocket, so a wrong origin is refused here and not merely left unanswered. */
  origins(): MiddlewareHandler {
    const { allowsOrigin } = this.#config;
    const headers = cors({
      origin: allowsOrigin ? (origin) => origin : "*",
      allowMethods: ["GET", "POST", "PUT", "DELETE"],
      exposeHeaders: ["Retry-After"],
      maxAge: PREFLIGHT_CACHE_SECONDS,
    });
    return (c, next) => {
      const origin = c.req.header("origin");
      if (origin && allowsOrigin && origin !== new URL(c.req.url).origin && !allowsOrigin(origin)) {
        fail(
          "bad_origin",
          `Pages from ${origin.slice(0, 200)} may not use this server. Add it to createServer's origins.`,
        );
      }
      // The headers of an upgrade's response cannot be changed.
      return isUpgrade(c) ? next() : headers(c, next);
    };
  }

  countRequest(c: Context): void {
    spend(this.#byAddress, addressOf(c), "requests from this address");
  }

  countCreate(c: Context): void {
    spend(this.#creates, addressOf(c), "new matches from this address");
  }

  game(c: Context): HostedGame {
    return hostedGame(this.#config, c.req.param("game")!);
  }

  async account(c: Context): Promise<Account> {
    const account = await this.identities.identify(c);
    spend(this.#byPlayer, account.id, "requests from this player");
    return account;
  }

  /** Checks someone who wants to enter a match. An old page is refused here, before it can take a seat. */
  async entrant(c: Context, { name, team, version, fingerprint }: JoinBody): Promise<Entrant> {
    const { game } = this.game(c).rules;
    const account = await this.account(c);
    if ((version ?? game.version) !== game.version || (fingerprint ?? game.fingerprint) !== game.fingerprint) {
      fail(
        "update_needed",
        `This page and the server have different definitions of "${game.name}". Reload the page to update it.`,
      );
    }
    if (team !== undefined && !game.teams.includes(team)) {
      fail("bad_team", `"${team}" is not a team of ${game.name}. It has ${game.teams.join(", ") || "none"}.`);
    }
    return { player: account.id, name: displayName(account.name ?? name, account.id), team };
  }
}
