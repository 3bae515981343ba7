import { asJson } from "../../core/schema/json.ts";
import type { StoredReport, StoredRoom } from "../../core/formats/stored-room.ts";
import type { Result } from "../../core/game/context.ts";
import type { Phase } from "../../core/protocol/messages.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { Deadlines } from "../deadlines.ts";
import { invariant } from "../invariant.ts";
import type { MatchInit, MatchReport, NamedPlayer } from "../ports.ts";

/** A match that never started has no replay worth keeping, unless a rule threw. It stays this long so that its clients hear why it ended. */
const UNSTARTED_KEEP_MS = 60_000;
const FIRST_RETRY_MS = 5000;
const MAX_RETRY_MS = 3_600_000;
/** A report that cannot be delivered must not keep its match for ever. */
const MAX_DELIVERY_MS = 30 * 86_400_000;

type StoredPart = Pick<StoredRoom, "ended" | "outbox" | "successor">;

/** How far along a match is: waiting, playing or ended, and then its report, its rematch and its deletion. */
export class Lifecycle {
  readonly init: MatchInit;
  readonly createdAtMs: number;
  readonly #simulation: Simulation;
  #ended: { readonly atMs: number; readonly result: Result } | null;
  /** The report, until the Ledger has taken it. */
  #outbox: { readonly report: StoredReport; readonly attempts: number; readonly dueMs: number } | null;
  #successor: string | null;

  constructor(stored: StoredPart & Pick<StoredRoom, "init" | "createdAtMs">, simulation: Simulation) {
    this.init = stored.init;
    this.createdAtMs = stored.createdAtMs;
    this.#simulation = simulation;
    this.#ended = stored.ended;
    this.#outbox = stored.outbox;
    this.#successor = stored.successor;
  }

  get hasStarted(): boolean {
    return this.#simulation.state.started;
  }

  /** Whether a queue or a line-up chose the players. Their teams are then fixed, and the match waits for them all. */
  get isArranged(): boolean {
    return this.init.queue !== null || this.init.lineUp !== undefined;
  }

  /** Until when a match that `server.create` made waits for its players. `-Infinity` for any other. */
  get holdEndMs(): number {
    return this.createdAtMs + (this.init.holdMs ?? -Infinity);
  }

  get tick(): number {
    return this.#simulation.state.tick;
  }

  get ended(): { readonly atMs: number; readonly result: Result } | null {
    return this.#ended;
  }

  get phase(): Phase {
    return this.#ended ? "ended" : this.hasStarted ? "playing" : "waiting";
  }

  /** The join code of the rematch. Null until somebody asks for one. */
  get successor(): string | null {
    return this.#successor;
  }

  /** How often the report has been handed out. Null when no report is waiting. */
  get reportAttempts(): number | null {
    return this.#outbox?.attempts ?? null;
  }

  /** This player's place in the line-up, if there is one and they are in it. */
  placeOf(player: string): (NamedPlayer & { readonly seat: number }) | undefined {
    const { lineUp = [] } = this.init;
    const seat = lineUp.findIndex((one) => one.player === player);
    return seat < 0 ? undefined : { ...lineUp[seat]!, seat };
  }

  /** `report` is null for a match that never started, unless it has a line-up. */
  end(result: Result, report: StoredReport | null, nowMs: number): void {
    invariant(!this.#ended, "a match ends once");
    this.#ended = { atMs: nowMs, result };
    this.#outbox = report && { report, attempts: 0, dueMs: nowMs };
  }

  /** Hands out the report if an attempt to deliver it is due, and plans the next attempt. */
  takeDueReport(deadlines: Deadlines): MatchReport | undefined {
    if (!this.#outbox || !deadlines.reachedOrWake(this.#outbox.dueMs)) return undefined;
    const { report, attempts } = this.#outbox;
    const dueMs = deadlines.nowMs + Math.min(MAX_RETRY_MS, FIRST_RETRY_MS * 2 ** attempts);
    this.#outbox = { report, attempts: attempts + 1, dueMs };
    deadlines.wakeAt(dueMs);
    const options = asJson(this.#simulation.options) as MatchReport["options"];
    return { trusted: true, ...report, options, public: this.init.public };
  }

  reportDelivered(): void {
    this.#outbox = null;
  }

  /** The join code of the rematch. The first proposal is kept, so that everyone meets in the same match. */
  chooseSuccessor(proposedCode: string): string {
    return (this.#successor ??= proposedCode);
  }

  /** When an ended match deletes itself. */
  deletionMs(replayKeepMs: number): number {
    const keepsReplay = this.hasStarted || this.#ended?.result.outcome === "error";
    const keepMs = Math.max(UNSTARTED_KEEP_MS, keepsReplay ? replayKeepMs : 0, this.#outbox ? MAX_DELIVERY_MS : 0);
    return (this.#ended?.atMs ?? Infinity) + keepMs;
  }

  toStored(): StoredPart {
    return { ended: this.#ended, outbox: this.#outbox, successor: this.#successor };
  }
}
