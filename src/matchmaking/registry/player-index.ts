// One shard of the index of players, for all games: each player's matches and ban.
// Both are in one object, so that a join costs one call, and a ban either refuses that join or finds its record.
import { fail } from "../../core/errors.ts";
import type { SeatedMatch } from "../../match/registry/entries.ts";
import type { Page } from "../answers.ts";
import { EarliestAlarm } from "../earliest-alarm.ts";
import type { MatchmakingPorts } from "../ports.ts";
import type { HostedGame } from "../queue-settings.ts";
import { type RpcResult, rpcResultOf } from "../rpc.ts";
import { readMeta, writeMeta } from "../storage/meta.ts";
import { migrateTables } from "../storage/migrations.ts";
import { AUDIT_EVERY_MS, NEXT_BATCH_MS } from "./audits.ts";
import { Bans } from "./bans.ts";
import { MAX_RECORDS_A_PLAYER, PlayerRecords } from "./player-records.ts";
import type { Ban, EnteredMatch, MatchRef, PlayerIndexService, StoringMatch } from "./services.ts";
import { PLAYER_INDEX_MIGRATIONS } from "./stored.ts";

/** The name in `meta` of when the next audit is due. It is stored, since a ban's alarm must not start one. */
const AUDIT_AT = "auditAtMs";

export class PlayerIndex implements PlayerIndexService {
  readonly #ports: MatchmakingPorts;
  readonly #alarm: EarliestAlarm;
  readonly #records: PlayerRecords;
  readonly #bans: Bans;

  constructor(games: ReadonlyMap<string, HostedGame>, ports: MatchmakingPorts, replayKeepMs: number) {
    migrateTables(ports.sql, "index of players", PLAYER_INDEX_MIGRATIONS);
    const queued = [...games].filter(([, { queues }]) => queues.size > 0).map(([name]) => name);
    this.#ports = ports;
    this.#alarm = new EarliestAlarm(ports);
    this.#records = new PlayerRecords(ports, replayKeepMs);
    this.#bans = new Bans(ports, this.#records, queued);
  }

  enterMatch(player: string, match: EnteredMatch): Promise<RpcResult<void>> {
    const enter = (): boolean => {
      const ban = this.#bans.of(player);
      return ban ? fail("banned", ban.reason) : this.#records.add(player, match, false);
    };
    return rpcResultOf(async () => {
      if (!enter()) {
        await this.#records.makeRoom(player);
        if (!enter()) fail("too_many_matches", `You are in ${MAX_RECORDS_A_PLAYER} matches. Leave one first.`);
      }
      await this.#alarm.fireBy(this.#ports.clock.now() + AUDIT_EVERY_MS);
    });
  }

  async recordMatch(player: string, match: MatchRef): Promise<Ban | null> {
    this.#records.add(player, match, true);
    await this.#alarm.fireBy(this.#ports.clock.now() + AUDIT_EVERY_MS);
    return this.#bans.of(player);
  }

  releaseMatch(player: string, match: MatchRef): void {
    this.#records.remove(player, match);
  }

  seatedMatches(player: string, game: string, before: number, limit: number): Promise<RpcResult<Page<SeatedMatch>>> {
    return rpcResultOf(() => this.#records.seated(player, game, before, limit));
  }

  matchesStoring(player: string): StoringMatch[] {
    return this.#records
      .of(player)
      .map(({ game, code, names }) => ({ game, code, names: JSON.parse(names) as string[] }));
  }

  eraseMatches(player: string, matches: readonly MatchRef[]): void {
    for (const match of matches) this.#records.remove(player, match);
  }

  async ban(player: string, reason: string, untilMs: number | null): Promise<void> {
    await this.#alarm.fireBy(this.#bans.add(player, reason, untilMs));
    await this.#bans.evict(player);
  }

  concealBan(player: string): void {
    this.#bans.conceal(player);
  }

  unban(player: string): Promise<void> {
    return this.#bans.remove(player);
  }

  banOf(player: string): Ban | null {
    return this.#bans.of(player);
  }

  listBans(after: string, limit: number): Ban[] {
    return this.#bans.page(after, limit);
  }

  /** Repeats the evictions that are due. Once a day it also audits old records, and deletes the bans that are over. */
  async alarm(): Promise<void> {
    const { sql, clock } = this.#ports;
    this.#alarm.fired();
    await this.#bans.evictDue();
    let auditAtMs = Number(readMeta(sql, AUDIT_AT) ?? 0);
    if (auditAtMs <= clock.now()) {
      const hasMore = await this.#records.audit();
      if (!hasMore) this.#bans.sweep();
      auditAtMs = clock.now() + (hasMore ? NEXT_BATCH_MS : AUDIT_EVERY_MS);
      writeMeta(sql, AUDIT_AT, String(auditAtMs));
    }
    const needsAudit = !this.#records.isEmpty || this.#bans.hasTimedBans;
    await this.#alarm.fireBy(Math.min(this.#bans.nextEvictionMs, needsAudit ? auditAtMs : Infinity));
  }
}
