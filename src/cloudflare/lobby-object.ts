// The Durable Object that hosts a Lobby. RPC reaches only the methods of an object's class, so each is listed here.
import type { Pass } from "../core/protocol/messages.ts";
import type { Plain } from "../core/schema/pack.ts";
import type { Config } from "../http/config.ts";
import type { Entrant, Listing } from "../match/ports.ts";
import type { ListedMatch, Page, QueueAnswer } from "../matchmaking/answers.ts";
import { Lobby } from "../matchmaking/lobby/lobby.ts";
import type { QueueEntry, QueueRequest } from "../matchmaking/queue-entry.ts";
import type { Region } from "../matchmaking/regions.ts";
import type { RpcResult } from "../matchmaking/rpc.ts";
import type { ListingFilter, LobbyResult, LobbyService, RequestOrigin } from "../matchmaking/services.ts";
import { matchmakingPorts } from "./matchmaking-ports.ts";
import { RegistryObject } from "./registry-object.ts";
import { restartFor } from "./restart.ts";

export class LobbyObject<Env = unknown> extends RegistryObject<Env> implements LobbyService {
  /** A shard of the registry has none, and gets none of these calls. */
  readonly #lobby!: Lobby;

  constructor(ctx: DurableObjectState, env: Env, config: Config) {
    super(ctx, env, config);
    if (this.shard) return;
    const ports = { ...matchmakingPorts(ctx.storage), restartFor: (deploy: string) => restartFor(ctx, deploy) };
    this.#lobby = new Lobby(ctx.id.name, config.games, ports, config.limits.createsPerMinutePerAddress);
  }

  hear(listing: Listing, isPublic: boolean): Promise<void> {
    return this.#lobby.hear(listing, isPublic);
  }

  list(filter: ListingFilter, after: string, limit: number): Page<ListedMatch> {
    return this.#lobby.list(filter, after, limit);
  }

  quickPlay(entrant: Entrant, wanted: Plain, origin?: RequestOrigin): Promise<LobbyResult<Pass>> {
    return this.#lobby.quickPlay(entrant, wanted, origin);
  }

  enter(request: QueueRequest, requeue: boolean, origin?: RequestOrigin): Promise<LobbyResult<QueueAnswer>> {
    return this.#lobby.enter(request, requeue, origin);
  }

  queueNews(player: string, hold: boolean, id?: string, origin?: RequestOrigin): Promise<LobbyResult<QueueAnswer>> {
    return this.#lobby.queueNews(player, hold, id, origin);
  }

  cancel(player: string, id?: string): Promise<RpcResult<QueueAnswer>> {
    return this.#lobby.cancel(player, id);
  }

  followRematch(player: string, from: string, to: string): Promise<void> {
    return this.#lobby.followRematch(player, from, to);
  }

  adopt(entries: readonly QueueEntry[], deploy?: string): Promise<void> {
    return this.#lobby.adopt(entries, deploy);
  }

  homeOfParty(key: string, region: Region): Promise<Region> {
    return this.#lobby.homeOfParty(key, region);
  }

  withdraw(player: string): Promise<string[]> {
    return this.#lobby.withdraw(player);
  }

  forget(player: string): void {
    this.#lobby.forget(player);
  }

  override alarm(): Promise<void> {
    return (this.shard ?? this.#lobby).alarm();
  }
}
