// The part of the Lobby class that hosts a shard of the registry, since a project exports no class for it.
// RPC reaches only the methods of an object's class, so each is listed here.
import { DurableObject } from "cloudflare:workers";
import type { Config } from "../http/config.ts";
import type { MatchUpdate, SeatedMatch } from "../match/registry/entries.ts";
import type { Page } from "../matchmaking/answers.ts";
import { MatchIndex } from "../matchmaking/registry/match-index.ts";
import { PlayerIndex } from "../matchmaking/registry/player-index.ts";
import * as registry from "../matchmaking/registry/services.ts";
import type { RpcResult } from "../matchmaking/rpc.ts";
import { createMeta, readOrCreateMeta } from "../matchmaking/storage/meta.ts";
import { matchmakingPorts } from "./matchmaking-ports.ts";

export class RegistryObject<Env>
  extends DurableObject<Env>
  implements registry.MatchIndexService, registry.PlayerIndexService
{
  /** The object's name says which of these it has. One with neither is a game's Lobby. */
  readonly #matches: MatchIndex | undefined;
  readonly #players: PlayerIndex | undefined;

  constructor(ctx: DurableObjectState, env: Env, config: Config) {
    super(ctx, env);
    if (ctx.id.name?.startsWith("/") === false) return;
    const ports = matchmakingPorts(ctx.storage);
    // The name is stored, since an alarm may wake an object without giving it.
    createMeta(ports.sql);
    const name = readOrCreateMeta(ports.sql, "name", () => ctx.id.name!);
    if (name.startsWith(registry.MATCH_INDEX)) this.#matches = new MatchIndex(ports);
    if (name.startsWith(registry.PLAYER_INDEX))
      this.#players = new PlayerIndex(config.games, ports, config.match.replayKeepMs);
  }

  protected get shard(): MatchIndex | PlayerIndex | undefined {
    return this.#matches ?? this.#players;
  }

  updateMatch(game: string, update: MatchUpdate): Promise<void> {
    return this.#matches!.updateMatch(game, update);
  }

  findMatches(game: string, filter: registry.MatchFilter, before: string, limit: number): registry.LiveMatch[] {
    return this.#matches!.findMatches(game, filter, before, limit);
  }

  matchTotals(): registry.GameTotals[] {
    return this.#matches!.matchTotals();
  }

  enterMatch(player: string, match: registry.EnteredMatch): Promise<RpcResult<void>> {
    return this.#players!.enterMatch(player, match);
  }

  recordMatch(player: string, match: registry.MatchRef): Promise<registry.Ban | null> {
    return this.#players!.recordMatch(player, match);
  }

  releaseMatch(player: string, match: registry.MatchRef): void {
    this.#players!.releaseMatch(player, match);
  }

  seatedMatches(player: string, game: string, before: number, limit: number): Promise<RpcResult<Page<SeatedMatch>>> {
    return this.#players!.seatedMatches(player, game, before, limit);
  }

  matchesStoring(player: string): registry.StoringMatch[] {
    return this.#players!.matchesStoring(player);
  }

  eraseMatches(player: string, matches: readonly registry.MatchRef[]): void {
    this.#players!.eraseMatches(player, matches);
  }

  ban(player: string, reason: string, untilMs: number | null): Promise<void> {
    return this.#players!.ban(player, reason, untilMs);
  }

  concealBan(player: string): void {
    this.#players!.concealBan(player);
  }

  unban(player: string): Promise<void> {
    return this.#players!.unban(player);
  }

  banOf(player: string): registry.Ban | null {
    return this.#players!.banOf(player);
  }

  listBans(after: string, limit: number): registry.Ban[] {
    return this.#players!.listBans(after, limit);
  }
}
