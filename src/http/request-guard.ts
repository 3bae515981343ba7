// The checks on a request before it reaches an object: its origin, its rate, its identity and its version.
import type { Context, MiddlewareHandler } from "hono";
import { cors } from "hono/cors";
import { hashText } from "../core/codec/hash.ts";
import { fail } from "../core/errors.ts";
import type { Entrant } from "../match/ports.ts";
import { encodeData } from "../match/room/entrant-data.ts";
import type { HostedGame } from "../matchmaking/queue-settings.ts";
import { RateLimiter, networkOf } from "../matchmaking/rate-limiter.ts";
import type { Region } from "../matchmaking/regions.ts";
import { valueOf } from "../matchmaking/rpc.ts";
import type { LobbyResult, RequestOrigin } from "../matchmaking/services.ts";
import { type Config, hostedGame } from "./config.ts";
import { RateLimited } from "./errors.ts";
import { Identities } from "./identity.ts";
import { displayName } from "../match/room/names.ts";
import type { Account } from "./options.ts";
import type { HttpPorts } from "./ports.ts";
import type { JoinBody } from "./schemas.ts";

/** The longest that Chromium caches a preflight. Each preflight is a billed request. */
const PREFLIGHT_CACHE_SECONDS = 7_200;
/** Each may make a TURN credential, at the author's cost. A page asks once a match, or four times a minute if that fails. */
const ICE_REQUESTS_PER_MINUTE_PER_PLAYER = 20;
const CREATES = "new matches from this address";

export const isUpgrade = (c: Context): boolean => c.req.header("upgrade")?.toLowerCase() === "websocket";

function spend(limiter: RateLimiter, key: string, what: string): void {
  const waitSeconds = limiter.take(key, Date.now());
  if (waitSeconds > 0) throw new RateLimited(what, waitSeconds);
}

export class RequestGuard {
  readonly identities: Identities;
  readonly #config: Config;
  readonly #ports: HttpPorts;
  readonly #byAddress: RateLimiter;
  readonly #byPlayer: RateLimiter;
  readonly #creates: RateLimiter;
  readonly #iceRequests = new RateLimiter(ICE_REQUESTS_PER_MINUTE_PER_PLAYER);

  constructor(config: Config, ports: HttpPorts) {
    this.#config = config;
    this.#ports = ports;
    this.identities = new Identities(config, ports.services);
    this.#byAddress = new RateLimiter(config.limits.requestsPerMinutePerAddress);
    this.#byPlayer = new RateLimiter(config.limits.requestsPerMinutePerPlayer);
    this.#creates = new RateLimiter(config.limits.createsPerMinutePerAddress);
  }

  /**
   * Adds CORS headers, and refuses origins that are not allowed. Browsers do not apply CORS to a WebSocket, so leaving
   * the headers out would not be enough.
   */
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
    spend(this.#byAddress, this.#networkOf(c), "requests from this address");
  }

  countCreate(c: Context): void {
    spend(this.#creates, this.#creatorOf(c), CREATES);
  }

  countIceRequest(player: string): void {
    spend(this.#iceRequests, player, "requests for ICE servers from this player");
  }

  /** The refusal that a new match would get now, or null. It counts nothing. */
  createRefusal(c: Context): RateLimited | null {
    const waitSeconds = this.#creates.waitSeconds(this.#creatorOf(c), Date.now());
    return waitSeconds > 0 ? new RateLimited(CREATES, waitSeconds) : null;
  }

  /** Counts a match that has been made already. */
  noteCreate(c: Context): void {
    this.#creates.take(this.#creatorOf(c), Date.now());
  }

  /** Makes a call to a Lobby that may lead to a new match, and shares the count of new matches with that Lobby. */
  async askLobby<Value>(
    c: Context,
    hint: Region | undefined,
    call: (origin: RequestOrigin) => Promise<LobbyResult<Value>>,
  ): Promise<Value> {
    const { edition, deploy } = this.game(c);
    const network = this.#creatorOf(c);
    const result = await call({
      edition,
      deploy,
      hint,
      network,
      createsFullAtMs: this.#creates.fullAtMs(network, Date.now()),
    });
    this.#creates.merge(network, result.createsFullAtMs ?? 0, Date.now());
    if (result.refusal?.code === "rate_limited") throw this.createRefusal(c) ?? new RateLimited(CREATES, 1);
    return valueOf(result);
  }

  game(c: Context): HostedGame {
    return hostedGame(this.#config, c.req.param("game")!);
  }

  /** The region that the request names, or else the nearest. */
  region(c: Context, named: Region | undefined): Region {
    return named ?? this.#ports.regionOf(c.req.raw);
  }

  async account(c: Context): Promise<Account> {
    const account = await this.identities.identify(c);
    spend(this.#byPlayer, account.id, "requests from this player");
    return account;
  }

  /**
   * Checks a player who wants to enter a match. A page with another version of the game is refused before it takes a
   * seat.
   */
  async entrant(c: Context, { name, team, data, version, fingerprint }: JoinBody): Promise<Entrant> {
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
    return { player: account.id, name: displayName(account.name ?? name, account.id), team, data: encodeData(data) };
  }

  /** A hash of the address, since a Lobby stores it with a queue's entry. */
  #creatorOf(c: Context): string {
    return String(hashText(this.#networkOf(c)));
  }

  #networkOf(c: Context): string {
    return networkOf(this.#ports.addressOf(c.req.raw));
  }
}
