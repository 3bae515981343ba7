// One game's open matches and queues, in one region or worldwide.
import type { Pass } from "../../core/protocol/messages.ts";
import type { Plain } from "../../core/schema/pack.ts";
import type { Entrant, Listing } from "../../match/ports.ts";
import type { ListedMatch, Page, QueueAnswer } from "../answers.ts";
import { EarliestAlarm } from "../earliest-alarm.ts";
import type { MatchmakingPorts } from "../ports.ts";
import { type QueueEntry, type QueueRequest, isSettled } from "../queue-entry.ts";
import type { HostedGame } from "../queue-settings.ts";
import type { Place, Region } from "../regions.ts";
import { type RpcResult, rpcResultOf, valueOf } from "../rpc.ts";
import type { ListingFilter, LobbyResult, LobbyService, RequestOrigin } from "../services.ts";
import { readOrCreateMeta } from "../storage/meta.ts";
import { migrateTables } from "../storage/migrations.ts";
import { ShardedTable } from "../storage/sharded-table.ts";
import { CreateAllowance } from "./create-allowance.ts";
import { Directory } from "./directory.ts";
import { ExpiringStore } from "./expiring-store.ts";
import { Queueing } from "./queueing.ts";
import { QuickPlay } from "./quick-play.ts";
import { SeatAssignments } from "./seat-assignments.ts";
import { DIRECTORY_ENTRY_CODEC, LOBBY_MIGRATIONS, QUEUE_ENTRY_CODEC, SHARD_COUNTS } from "./stored.ts";
import { WaitingList } from "./waiting-list.ts";

/** The time between matching passes. Matching in batches gives closer skills than matching each player on arrival. */
const MATCHING_INTERVAL_MS = 1_000;
/** Expired rows are ignored when read, so deleting them can wait. */
const SWEEP_INTERVAL_MS = 3_600_000;
/** How long the members of a party are sent to the region of its first member. */
const PARTY_HOME_TTL_MS = 3_600_000;

interface Matchmakers {
  readonly deploy: string;
  readonly assignments: SeatAssignments;
  readonly quickPlay: QuickPlay;
  readonly queueing: Queueing;
}

/** The host makes one each time the object starts, passes on the service's calls, and calls `alarm` when it is due. */
export class Lobby implements LobbyService {
  readonly #ports: MatchmakingPorts;
  readonly #directory: Directory;
  readonly #list: WaitingList;
  readonly #expiring: ExpiringStore;
  /** Null if a deploy has removed the game. */
  readonly #matchmakers: Matchmakers | null = null;
  readonly #creates: CreateAllowance;
  readonly #alarm: EarliestAlarm;
  #sweptAtMs = 0;

  /** `name` is `GAME/PLACE`. It is stored on first use, since an alarm may wake an object without giving its name. */
  constructor(
    name: string | undefined,
    games: ReadonlyMap<string, HostedGame>,
    ports: MatchmakingPorts,
    createsPerMinute = Infinity,
  ) {
    const { sql, clock, services } = ports;
    this.#ports = ports;
    this.#alarm = new EarliestAlarm(ports);
    migrateTables(sql, "Lobby", LOBBY_MIGRATIONS);
    const [game, place] = readOrCreateMeta(sql, "name", () => name!).split("/") as [string, Place];
    this.#directory = new Directory(new ShardedTable(sql, "listings", SHARD_COUNTS.listings, DIRECTORY_ENTRY_CODEC));
    this.#list = new WaitingList(
      new ShardedTable(sql, "entries", SHARD_COUNTS.entries, QUEUE_ENTRY_CODEC),
      clock.now(),
    );
    this.#expiring = new ExpiringStore(sql, clock);
    this.#creates = new CreateAllowance(createsPerMinute, clock);
    const hosted = games.get(game);
    if (!hosted) return;
    const assignments = new SeatAssignments(hosted.rules.game, this.#expiring, services);
    const context = { hosted, place, directory: this.#directory, assignments, creates: this.#creates, ports };
    this.#matchmakers = {
      deploy: hosted.deploy,
      assignments,
      quickPlay: new QuickPlay(context),
      queueing: new Queueing(context, this.#list),
    };
  }

  async hear(listing: Listing, isPublic: boolean): Promise<void> {
    if (!isPublic && !this.#directory.has(listing.code)) return;
    this.#directory.update(listing, null, this.#ports.clock.now());
    await this.#scheduleAlarm();
  }

  list(filter: ListingFilter, after: string, limit: number): Page<ListedMatch> {
    const { items, cursor } = this.#directory.page(filter, after, limit, this.#ports.clock.now());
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

  quickPlay(entrant: Entrant, wanted: Plain, origin?: RequestOrigin): Promise<LobbyResult<Pass>> {
    return this.#answer(({ quickPlay }) => quickPlay.seat(entrant, wanted, origin), origin);
  }

  enter(request: QueueRequest, requeue: boolean, origin?: RequestOrigin): Promise<LobbyResult<QueueAnswer>> {
    return this.#answer(({ queueing }) => queueing.enter(request, requeue), origin);
  }

  queueNews(player: string, hold: boolean, id?: string, origin?: RequestOrigin): Promise<LobbyResult<QueueAnswer>> {
    return this.#answer(({ queueing }) => queueing.status(player, hold, id, origin), origin);
  }

  cancel(player: string, id?: string): Promise<RpcResult<QueueAnswer>> {
    return this.#answer(({ queueing }) => queueing.cancel(player, id));
  }

  async followRematch(player: string, from: string, to: string): Promise<void> {
    this.#requireMatchmakers().assignments.followRematch(player, from, to);
    await this.#scheduleAlarm();
  }

  async adopt(entries: readonly QueueEntry[], deploy?: string): Promise<void> {
    if (this.#differsFrom(deploy)) await this.#ports.restartFor?.(deploy);
    this.#requireMatchmakers().queueing.adopt(entries);
    await this.#scheduleAlarm();
  }

  async homeOfParty(key: string, region: Region): Promise<Region> {
    const home = (this.#expiring.get(`party:${key}`) ?? region) as Region;
    this.#expiring.set(`party:${key}`, home, PARTY_HOME_TTL_MS);
    await this.#scheduleAlarm();
    return home;
  }

  async withdraw(player: string): Promise<string[]> {
    const { assignments } = this.#requireMatchmakers();
    const entry = this.#list.get(player);
    const result = entry && !isSettled(entry) ? await this.cancel(player) : undefined;
    if (result?.refusal?.code === "busy") valueOf(result);
    const stage = this.#list.get(player)?.stage;
    return [...assignments.codesOf(player), ...(stage?.is === "placed" ? [stage.code] : [])];
  }

  forget(player: string): void {
    const entry = this.#list.get(player);
    if (entry) this.#list.remove(entry);
    this.#requireMatchmakers().assignments.forget(player);
    this.#directory.eraseUnshownHosts(this.#ports.clock.now());
  }

  /** Runs a matching pass, deletes expired rows when that is due, and sets the next alarm. */
  async alarm(): Promise<void> {
    const { clock, log } = this.#ports;
    this.#alarm.fired();
    if (!this.#matchmakers) return;
    try {
      this.#matchmakers.queueing.runMatching();
      // When passes stop, always sweep: what remains decides whether another alarm is needed.
      if (!this.#list.needsMatching || clock.now() - this.#sweptAtMs >= SWEEP_INTERVAL_MS) {
        this.#sweptAtMs = clock.now();
        this.#directory.sweep(clock.now());
      }
      this.#expiring.sweep();
    } catch (error) {
      log.error("A Lobby's matching pass failed, and will be tried again.", error);
    }
    await this.#scheduleAlarm();
  }

  #requireMatchmakers(): Matchmakers {
    if (this.#matchmakers) return this.#matchmakers;
    throw new Error(
      "This Lobby's game is not among createServer's games. Add it there, or wait for the deploy to finish.",
    );
  }

  /** Whether the caller runs another deploy. A busy Lobby may keep old code, which knows the wrong queues and options. */
  #differsFrom(deploy: string | undefined): deploy is string {
    return deploy !== undefined && deploy !== this.#matchmakers?.deploy;
  }

  async #answer<Value>(
    work: (matchmakers: Matchmakers) => Promise<Value>,
    origin?: RequestOrigin,
  ): Promise<LobbyResult<Value>> {
    if (origin && this.#differsFrom(origin.deploy)) await this.#ports.restartFor?.(origin.deploy);
    if (origin) this.#creates.merge(origin.network, origin.createsFullAtMs);
    // Check the alarm before the work as well as after it, so that a long poll does not wait for a lost alarm.
    void this.#scheduleAlarm();
    const result = await rpcResultOf(() => work(this.#requireMatchmakers()));
    await this.#scheduleAlarm();
    return origin ? { ...result, createsFullAtMs: this.#creates.fullAtMs(origin.network) } : result;
  }

  /** Sets the alarm for the next matching pass, or else the next sweep. A Lobby that stores nothing sets none. */
  #scheduleAlarm(): Promise<void> {
    const nowMs = this.#ports.clock.now();
    const nextPassMs = nowMs + MATCHING_INTERVAL_MS;
    if (this.#list.needsMatching) return this.#alarm.fireBy(nextPassMs);
    // Listings and settled entries expire within hours. A seat assignment lasts for days, and needs no alarm till then.
    const expiryMs = Math.min(
      this.#directory.size + this.#list.size > 0 ? nowMs : Infinity,
      this.#expiring.firstExpiryMs,
    );
    return this.#alarm.fireBy(Math.max(expiryMs + SWEEP_INTERVAL_MS, nextPassMs));
  }
}
