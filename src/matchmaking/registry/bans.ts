// The bans of one shard's players, and the evictions that each ban still owes.
import { FORGOTTEN_ID } from "../../match/erasure/mentions.ts";
import { forgottenKeyOf } from "../forgotten-key.ts";
import type { MatchmakingPorts } from "../ports.ts";
import { REGIONS } from "../regions.ts";
import { valueOf } from "../rpc.ts";
import { forEachAtOnce, inTime } from "./calls.ts";
import type { PlayerRecords } from "./player-records.ts";
import type { Ban } from "./services.ts";

/** Every eviction is repeated after this long. That finishes one that a crash cut short, and catches a queue entry that raced it. */
const REPEAT_AFTER_MS = 2000;
/** After a failure, an eviction waits as long again as its ban has lasted, up to this. */
const MAX_BACK_OFF_MS = 3_600_000;
/** One alarm evicts this many players. The rest wait for the next. */
const EVICTIONS_AT_ONCE = 8;

export const DEFAULT_BAN_REASON = "You are banned from this server.";

const IN_FORCE = "(untilMs IS NULL OR untilMs > ?)";

export class Bans {
  readonly #ports: MatchmakingPorts;
  readonly #records: PlayerRecords;
  readonly #games: readonly string[];
  /** The evictions under way. */
  readonly #running = new Map<Promise<unknown>, string>();

  /** `games` are the names of the games that have queues. */
  constructor(ports: MatchmakingPorts, records: PlayerRecords, games: readonly string[]) {
    this.#ports = ports;
    this.#records = records;
    this.#games = games;
  }

  /** When `evictDue` next has work. `Infinity` if it has none. */
  get nextEvictionMs(): number {
    const [row] = this.#ports.sql.query<{ dueMs: number | null }>("SELECT min(dueMs) AS dueMs FROM evictions");
    return row!.dueMs ?? Infinity;
  }

  get hasTimedBans(): boolean {
    return this.#ports.sql.query("SELECT 1 FROM bans WHERE untilMs IS NOT NULL LIMIT 1").length > 0;
  }

  of(player: string): Ban | null {
    const { sql, clock } = this.#ports;
    const statement = `SELECT * FROM bans WHERE player IN (?, ?) AND ${IN_FORCE}`;
    const [ban] = sql.query<Ban>(statement, player, forgottenKeyOf(player), clock.now());
    return ban ? { ...ban, player } : null;
  }

  page(after: string, limit: number): Ban[] {
    const { sql, clock } = this.#ports;
    const statement = `SELECT * FROM bans WHERE player > ? AND player NOT GLOB '${FORGOTTEN_ID}*' AND ${IN_FORCE} ORDER BY player LIMIT ?`;
    return sql.query<Ban>(statement, after, clock.now(), limit);
  }

  /** Stores the ban together with the eviction that it owes. Returns when that is due. */
  add(player: string, reason: string, untilMs: number | null): number {
    const { sql, clock } = this.#ports;
    const dueMs = clock.now() + REPEAT_AFTER_MS;
    sql.query("DELETE FROM bans WHERE player = ?", forgottenKeyOf(player));
    sql.query("INSERT OR REPLACE INTO bans VALUES (?, ?, ?, ?)", player, reason, clock.now(), untilMs);
    sql.query("INSERT OR REPLACE INTO evictions VALUES (?, ?)", player, dueMs);
    return dueMs;
  }

  /** It waits for the calls in flight, so that none of them closes a seat that the player takes afterwards. */
  async remove(player: string): Promise<void> {
    this.#ports.sql.query("DELETE FROM bans WHERE player IN (?, ?)", player, forgottenKeyOf(player));
    this.#ports.sql.query("DELETE FROM evictions WHERE player = ?", player);
    await Promise.all([...this.#running].filter(([, whose]) => whose === player).map(([eviction]) => eviction));
  }

  /** The player's places must be closed already. */
  conceal(player: string): void {
    const { sql } = this.#ports;
    const statement = "UPDATE OR REPLACE bans SET player = ?, reason = ? WHERE player = ?";
    sql.query(statement, forgottenKeyOf(player), DEFAULT_BAN_REASON, player);
    sql.query("DELETE FROM evictions WHERE player = ?", player);
  }

  sweep(): void {
    this.#ports.sql.query("DELETE FROM bans WHERE untilMs <= ?", this.#ports.clock.now());
  }

  /** Closes the player's places in matches and queues. Returns whether every one of them answered. */
  evict(player: string): Promise<boolean> {
    const eviction = this.#callAll(player).finally(() => this.#running.delete(eviction));
    this.#running.set(eviction, player);
    return eviction;
  }

  async evictDue(): Promise<void> {
    const { sql, clock } = this.#ports;
    const due = sql.query<{ player: string; dueMs: number }>(
      "SELECT * FROM evictions WHERE dueMs <= ? ORDER BY dueMs LIMIT ?",
      clock.now(),
      EVICTIONS_AT_ONCE,
    );
    await forEachAtOnce(due, async ({ player, dueMs }) => {
      const isDone = await this.evict(player);
      const ban = this.of(player);
      // A newer ban has another `dueMs`, and keeps its own eviction.
      if (isDone || !ban) return sql.query("DELETE FROM evictions WHERE player = ? AND dueMs = ?", player, dueMs);
      const nextMs = clock.now() + Math.min(MAX_BACK_OFF_MS, clock.now() - ban.sinceMs);
      return sql.query("UPDATE evictions SET dueMs = ? WHERE player = ? AND dueMs = ?", nextMs, player, dueMs);
    });
  }

  /** No record says where a player queues, since that would cost every ticket a row. So every region's Lobby is asked. */
  async #callAll(player: string): Promise<boolean> {
    const { clock, services, log } = this.#ports;
    const whileBanned = async (call: (ban: Ban) => Promise<unknown>): Promise<unknown> => {
      const ban = this.of(player);
      return ban && inTime(clock, call(ban));
    };
    const open = this.#records.of(player).filter(({ isOpen }) => isOpen);
    const inMatches = forEachAtOnce(open, ({ game, code }) =>
      whileBanned(async ({ reason }) => {
        const answer = await services.matchAt(game, code)((match) => match.evict(player, reason));
        if (answer.refusal?.code !== "not_found") valueOf(answer);
      }),
    );
    const lobbies = this.#games.flatMap((game) => REGIONS.map((region) => services.lobbyAt(game, region)));
    const inQueues = forEachAtOnce(lobbies, (call) =>
      whileBanned(async () => {
        const answer = await call((lobby) => lobby.cancel(player));
        if (answer.refusal?.code === "busy") valueOf(answer);
      }),
    );
    const errors = (await Promise.all([inMatches, inQueues])).flat();
    if (errors.length > 0) log.warn("A ban could not reach a match or a Lobby, and will try again.", errors[0]);
    return errors.length === 0;
  }
}
