// The Durable Object of one game's open matches and queues in one region.
import { DurableObject } from "cloudflare:workers";
import type { Pass } from "../core/protocol/messages.ts";
import type { Plain } from "../core/schema/pack.ts";
import { type Config, hostedGame } from "../http/config.ts";
import type { ListedMatch, QueueAnswer } from "../http/schemas.ts";
import type { Entrant, Listing } from "../match/ports.ts";
import { Directory, type ListingFilter } from "../matchmaking/lobby/directory.ts";
import { Queueing } from "../matchmaking/lobby/queueing.ts";
import { QuickPlay } from "../matchmaking/lobby/quick-play.ts";
import { SeatAssignments } from "../matchmaking/lobby/seat-assignments.ts";
import { WaitingList } from "../matchmaking/lobby/waiting-list.ts";
import type { QueueEntry, QueueRequest } from "../matchmaking/queue-entry.ts";
import type { Place, Region } from "../matchmaking/regions.ts";
import { type RpcResult, rpcResultOf } from "../matchmaking/rpc.ts";
import { ExpiringStore, keyValueStoreOf, openTables, readMeta, writeMeta } from "../matchmaking/storage/migrations.ts";

const FORMAT = 1;
const SCHEMA = `
  CREATE TABLE entries (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE listings (key TEXT PRIMARY KEY, json TEXT NOT NULL) WITHOUT ROWID;
  CREATE TABLE notes (key TEXT PRIMARY KEY, value TEXT NOT NULL, until_ms INTEGER NOT NULL) WITHOUT ROWID;
`;

/** Gathering players for a moment gives closer matches than taking each as they come. */
const MATCHING_INTERVAL_MS = 1_000;
/** Stale rows are ignored when read, so deleting them can wait. */
const SWEEP_INTERVAL_MS = 3_600_000;
/** How long the members of a party are sent to the region of the first. */
const PARTY_HOME_MS = 3_600_000;

export class LobbyObject<Env = unknown> extends DurableObject<Env> {
  readonly #directory: Directory;
  readonly #list: WaitingList;
  readonly #notes: ExpiringStore;
  /** Null if a deploy has removed the game. */
  readonly #desks: { readonly quickPlay: QuickPlay; readonly queueing: Queueing } | null = null;
  #alarmAtMs = Infinity;
  #sweptAtMs = 0;
  #hasNotes = true;

  constructor(ctx: DurableObjectState, env: Env, config: Config) {
    super(ctx, env);
    const { sql } = ctx.storage;
    openTables(sql, "Lobby", FORMAT, SCHEMA);
    // An alarm may wake an object without telling it its name.
    if (readMeta(sql, "name") === undefined) writeMeta(sql, "name", ctx.id.name!);
    const [game, place] = readMeta(sql, "name")!.split("/") as [string, Place];
    this.#directory = new Directory(keyValueStoreOf(sql, "listings"));
    this.#list = new WaitingList(keyValueStoreOf(sql, "entries"), Date.now());
    this.#notes = new ExpiringStore(sql);
    if (!config.games.has(game)) return;
    const hosted = hostedGame(config, game);
    const seats = new SeatAssignments(hosted.rules.game, this.#notes);
    this.#desks = {
      quickPlay: new QuickPlay(hosted, place as Region, this.#directory, seats),
      queueing: new Queueing(hosted, place, this.#list, this.#directory, seats),
    };
  }

  /** A queue's match is heard only if this Lobby is keeping it for backfill. */
  async hear(listing: Listing, isPublic: boolean): Promise<void> {
    if (!isPublic && !this.#directory.has(listing.code)) return;
    this.#directory.update(listing, null, Date.now());
    await this.#arm();
  }

  list(filter: ListingFilter, after: string, limit: number): { items: ListedMatch[]; cursor: string | null } {
    const { items, cursor } = this.#directory.page(filter, after, limit, Date.now());
    const shown = items.map(({ code, phase, players, openSeats, hostName, options }) => ({
      code,
      phase: phase as ListedMatch["phase"],
      players,
      openSeats,
      hostName,
      options,
    }));
    return { items: shown, cursor };
  }

  quickPlay(entrant: Entrant, wanted: Plain): Promise<RpcResult<Pass>> {
    return this.#answer(() => this.#desks!.quickPlay.seat(entrant, wanted));
  }

  enter(request: QueueRequest, requeue: boolean): Promise<RpcResult<QueueAnswer>> {
    return this.#answer(() => this.#desks!.queueing.enter(request, requeue));
  }

  queueNews(player: string, hold: boolean, id?: string): Promise<RpcResult<QueueAnswer>> {
    return this.#answer(() => this.#desks!.queueing.status(player, hold, id));
  }

  cancel(player: string, id?: string): Promise<RpcResult<QueueAnswer>> {
    return this.#answer(() => this.#desks!.queueing.cancel(player, id));
  }

  async adopt(entries: readonly QueueEntry[]): Promise<void> {
    this.#desks!.queueing.adopt(entries);
    await this.#arm();
  }

  /** Asked of the worldwide Lobby, so that friends in different regions gather in one. */
  async homeOfParty(key: string, region: Region): Promise<Region> {
    const home = (this.#notes.get(`party:${key}`) ?? region) as Region;
    this.#notes.set(`party:${key}`, home, PARTY_HOME_MS);
    this.#hasNotes = true;
    await this.#arm();
    return home;
  }

  override async alarm(): Promise<void> {
    this.#alarmAtMs = Infinity;
    if (!this.#desks) return;
    try {
      this.#desks.queueing.runMatching();
      // The last alarm before a quiet spell always sweeps, and so learns whether another is needed.
      if (this.#list.size === 0 || Date.now() - this.#sweptAtMs >= SWEEP_INTERVAL_MS) {
        this.#sweptAtMs = Date.now();
        this.#directory.sweep(Date.now());
        this.#hasNotes = this.#notes.sweep();
      }
    } catch (error) {
      console.error("A Lobby's matching pass failed, and will be tried again.", error);
    }
    await this.#arm();
  }

  async #answer<Value>(work: () => Promise<Value>): Promise<RpcResult<Value>> {
    // Before as well as after, since a held request must not wait for an alarm that was lost.
    void this.#arm();
    const outcome = await rpcResultOf(work);
    await this.#arm();
    return outcome;
  }

  /** Keeps an alarm while anything is stored, and none once nothing is. */
  async #arm(): Promise<void> {
    const nowMs = Date.now();
    const keepsAnything = this.#directory.size > 0 || this.#hasNotes;
    const dueMs = nowMs + (this.#list.size > 0 ? MATCHING_INTERVAL_MS : keepsAnything ? SWEEP_INTERVAL_MS : Infinity);
    const isOverdue = this.#alarmAtMs < nowMs - 5 * MATCHING_INTERVAL_MS;
    if (dueMs === Infinity || (this.#alarmAtMs <= dueMs && !isOverdue)) return;
    this.#alarmAtMs = dueMs;
    await this.ctx.storage.setAlarm(dueMs);
  }
}
