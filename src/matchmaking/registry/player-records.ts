// For each player of one shard, the matches that may store them.
import { fail } from "../../core/errors.ts";
import type { SeatedMatch } from "../../match/registry/entries.ts";
import type { Page } from "../answers.ts";
import type { MatchmakingPorts } from "../ports.ts";
import { AUDIT_BATCH, AUDIT_EVERY_MS, nextAuditMs } from "./audits.ts";
import { MAX_CALLS_AT_ONCE, forEachAtOnce, inTime } from "./calls.ts";
import type { EnteredMatch, MatchRef } from "./services.ts";

/** Over 100 matches a day, for as long as replays are kept by default. It also bounds the calls of a ban. */
export const MAX_RECORDS_A_PLAYER = 900;

export interface PlayerRecord extends MatchRef {
  readonly player: string;
  /** Unique among a player's records, so it serves as a page's cursor. */
  readonly enteredAtMs: number;
  /** 0 once the match has said that the player has no place there. Entering again sets it back to 1. */
  readonly isOpen: 0 | 1;
  /** A JSON list of the names under which they asked for a seat, for `forget`. */
  readonly names: string;
}

/** A player may leave, and come back under another name. */
const MAX_NAMES_A_RECORD = 8;

const ONE = "player = ? AND game = ? AND code = ?";

/**
 * A record is made before its player is seated, so a seat never lacks one. It is not updated when they go: whoever
 * reads it asks the match, and the record then keeps a "no".
 */
export class PlayerRecords {
  readonly #ports: MatchmakingPorts;
  readonly #replayKeepMs: number;
  /** The records whose matches are being asked. Entering again takes one out, since its answer is then out of date. */
  readonly #confirming = new Set<PlayerRecord>();
  /** Where the audit has got to, so that it reads the table once. */
  #audited = ["", "", ""];

  constructor(ports: MatchmakingPorts, replayKeepMs: number) {
    this.#ports = ports;
    this.#replayKeepMs = replayKeepMs;
  }

  get isEmpty(): boolean {
    return this.#ports.sql.query("SELECT 1 FROM records LIMIT 1").length === 0;
  }

  /** Last entered first. */
  of(player: string): PlayerRecord[] {
    return this.#ports.sql
      .query<PlayerRecord>("SELECT * FROM records WHERE player = ?", player)
      .sort((a, b) => b.enteredAtMs - a.enteredAtMs);
  }

  /**
   * Records a match. At the bound, the oldest closed record gives way. An open one never does, or a player could hide
   * a seat from a ban by entering other matches. Returns false if all are open, unless `isForced`.
   */
  add(player: string, { game, code, name }: EnteredMatch, isForced: boolean): boolean {
    const { sql, clock } = this.#ports;
    const isThis = (one: PlayerRecord): boolean => one.player === player && one.game === game && one.code === code;
    for (const one of this.#confirming) if (isThis(one)) this.#confirming.delete(one);
    const records = this.of(player);
    const known = records.find(isThis);
    const oldNames = JSON.parse(known?.names ?? "[]") as string[];
    const names = JSON.stringify([...new Set(oldNames.concat(name ?? []))].slice(-MAX_NAMES_A_RECORD));
    if (known?.isOpen && known.names === names) return true;
    if (!known && records.length >= MAX_RECORDS_A_PLAYER) {
      const closed = records.findLast(({ isOpen }) => !isOpen);
      if (closed) this.remove(player, closed);
      else if (!isForced) return false;
    }
    const enteredAtMs = Math.max(Math.floor(clock.now()), (records[0]?.enteredAtMs ?? 0) + 1);
    const auditAtMs = enteredAtMs + this.#replayKeepMs + AUDIT_EVERY_MS;
    sql.query(
      "INSERT OR REPLACE INTO records VALUES (?, ?, ?, ?, 1, ?, ?)",
      player,
      game,
      code,
      enteredAtMs,
      auditAtMs,
      names,
    );
    return true;
  }

  remove(player: string, { game, code }: MatchRef): void {
    this.#ports.sql.query(`DELETE FROM records WHERE ${ONE}`, player, game, code);
  }

  /** Asks a player's matches, oldest first, until one of their records is closed or gone. */
  async makeRoom(player: string): Promise<void> {
    const records = this.of(player).reverse();
    const isFull = (now: PlayerRecord[]): boolean =>
      now.length >= MAX_RECORDS_A_PLAYER && now.every(({ isOpen }) => isOpen);
    while (records.length > 0 && isFull(this.of(player)))
      await forEachAtOnce(records.splice(0, MAX_CALLS_AT_ONCE), (record) => this.#confirm(record));
  }

  /** Throws `"busy"` if a match gives no answer, since a list without it could be wrong. */
  async seated(player: string, game: string, before: number, limit: number): Promise<Page<SeatedMatch>> {
    const rest = this.of(player).filter((one) => one.isOpen && one.game === game && one.enteredAtMs < before);
    const found: { readonly record: PlayerRecord; readonly match: SeatedMatch }[] = [];
    while (rest.length > 0 && found.length <= limit) {
      const errors = await forEachAtOnce(rest.splice(0, MAX_CALLS_AT_ONCE), async (record) => {
        const match = await this.#confirm(record);
        if (match) found.push({ record, match });
      });
      if (errors.length === 0) continue;
      this.#ports.log.warn(`${game}: a player's match could not be reached.`, errors[0]);
      fail("busy", "One of your matches did not answer. Try again shortly.");
    }
    const page = found.sort((a, b) => b.record.enteredAtMs - a.record.enteredAtMs).slice(0, limit);
    return {
      items: page.map(({ match }) => match),
      cursor: found.length > limit ? String(page.at(-1)!.record.enteredAtMs) : null,
    };
  }

  /** Asks about one batch of the records that have outlived a usual match. Returns whether there may be more. */
  async audit(): Promise<boolean> {
    const { sql, clock, log } = this.#ports;
    const due = sql.query<PlayerRecord>(
      "SELECT * FROM records WHERE (player, game, code) > (?, ?, ?) AND auditAtMs <= ? ORDER BY player, game, code LIMIT ?",
      ...this.#audited,
      clock.now(),
      AUDIT_BATCH,
    );
    const last = due[AUDIT_BATCH - 1];
    this.#audited = last ? [last.player, last.game, last.code] : ["", "", ""];
    const [error] = await forEachAtOnce(due, (record) => this.#confirm(record, true));
    if (error) log.warn("The index of players could not reach a match, and will ask again.", error);
    return last !== undefined;
  }

  /** Asks the match, and brings the record up to date. Gives the player's seat, if they hold one. */
  async #confirm(given: PlayerRecord, isAudit = false): Promise<SeatedMatch | null> {
    const { sql, clock, services } = this.#ports;
    const record = { ...given };
    const { player, game, code } = record;
    this.#confirming.add(record);
    try {
      const answer = await inTime(
        clock,
        services.matchAt(game, code)((match) => match.statusOf(player)),
      );
      const isCurrent = this.#confirming.has(record);
      if (answer.refusal) {
        if (answer.refusal.code === "not_found" && isCurrent) this.remove(player, record);
        return null;
      }
      const { seated, isOpen, goneByMs } = answer.value;
      if (isCurrent && (isAudit || !isOpen)) {
        const values = [Number(isOpen), nextAuditMs(goneByMs, clock.now()), player, game, code];
        sql.query(`UPDATE records SET isOpen = ?, auditAtMs = ? WHERE ${ONE}`, ...values);
      }
      return seated;
    } finally {
      this.#confirming.delete(record);
    }
  }
}
