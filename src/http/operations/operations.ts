// What an author's own code, and the operator's console, may do to matches and players.
import type { Definition } from "../../core/game/definition.ts";
import type { Page } from "../../matchmaking/answers.ts";
import type { LiveMatch } from "../../matchmaking/registry/services.ts";
import type { Config } from "../config.ts";
import type { HttpPorts } from "../ports.ts";
import { type BanOptions, ban, unban } from "./bans.ts";
import { type MatchPlan, createMatch } from "./create-match.ts";
import { type Eraser, forget } from "./forget.ts";
import { gameOf } from "./game-argument.ts";
import { type MatchQuery, liveMatches } from "./live-matches.ts";
import { type MatchHandle, checkPlayerId, matchHandle } from "./match-handle.ts";

export interface Operations {
  /**
   * Makes a match that waits for its players, who `join` it by its code.
   *
   * @example
   * const { code } = await server.create(game, { players: [{ id: "ada" }, { id: "bo" }], holdSeconds: 900 });
   */
  create<G extends Definition>(game: G | string, plan?: NoInfer<MatchPlan<G>>): Promise<{ readonly code: string }>;
  /**
   * A handle on the match with this join code.
   *
   * @example
   * await server.match(game, code).signal("announce", { text: "Five minutes left" });
   */
  match<G extends Definition>(game: G | string, code: string): MatchHandle<G>;
  /** A page of the game's live matches, newest first: private and queued too, in all regions. */
  matches(game: Definition | string, query?: MatchQuery): Promise<Page<LiveMatch>>;
  /**
   * Closes a player's seats in every game, takes them out of queues, and keeps them out. It replaces an earlier ban.
   *
   * @example
   * await server.ban(player, { reason: "Cheating", untilMs: Date.now() + 86_400_000 });
   */
  ban(player: string, options?: BanOptions): Promise<void>;
  unban(player: string): Promise<void>;
  /**
   * Erases a player's name and id from every game, closes their seats, and erases the replays that show them. A ban
   * stays in force. If it rejects with `"unfinished"`, call it again.
   */
  forget(player: string): Promise<void>;
}

/** `eraser` takes a forgotten player out of the console's logs. */
export function createOperations(config: Config, ports: HttpPorts, eraser?: Eraser): Operations {
  const nameOf = (game: Definition | string): string => gameOf(config, game).rules.game.name;
  return {
    create: async (game, plan) => createMatch(ports, gameOf(config, game), plan as MatchPlan),
    matches: async (game, query = {}) => liveMatches(ports, nameOf(game), query),
    ban: (player, options = {}) => ban(ports, player, options),
    forget: async (player) => forget(ports, [...config.games.keys()], checkPlayerId(player), eraser),
    unban: (player) => unban(ports, player),
    match: <G extends Definition>(game: G | string, code: string) =>
      matchHandle(ports, nameOf(game), code) as unknown as MatchHandle<G>,
  };
}
