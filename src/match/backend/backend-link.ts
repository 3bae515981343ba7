import { asJson } from "../../core/schema/json.ts";
import { EdgetickError, fail, messageOf } from "../../core/errors.ts";
import type { StoredCall, StoredRoom } from "../../core/formats/stored-room.ts";
import type { RosterEntry } from "../../core/game/context.ts";
import type { Rules } from "../../core/game/rules.ts";
import type { BackendLayout } from "../../core/schema/backend-layout.ts";
import { checkedPayload, fromRow } from "../../core/schema/backend-values.ts";
import { fitted } from "../../core/schema/fit.ts";
import { type Plain, STRICT, packAt, unpack } from "../../core/schema/pack.ts";
import type { TickCall } from "../../core/simulation/backend-context.ts";
import { type RecordedAnswer, type TickRecord, entryOf } from "../../core/simulation/state.ts";
import type { Deadlines } from "../deadlines.ts";
import type { EventOutbox } from "../events/event-outbox.ts";
import { MOVE_COST_MS } from "../persistence/write-budget.ts";
import { ROUTINE, RULES, URGENT, type WriteScheduler } from "../persistence/write-scheduler.ts";
import type { BackendCall, CallOutcome } from "../ports.ts";
import type { Room } from "../room/room.ts";
import type { Seat } from "../room/seat.ts";
import { BackendInbox } from "./backend-inbox.ts";
import { CallOutbox, MAX_WAITING_CALLS, MAX_WAITING_CALL_BYTES } from "./call-outbox.ts";

/** A call that no handler takes must not keep its match for ever. */
const MAX_DELIVERY_MS = 30 * 86_400_000;
/** A backend that is down fails every attempt, so each call's name gets one line in this time. */
const LOG_EVERY_MS = 60_000;

/** The names under which answers, and deliveries, are charged for their writes. */
const DELIVERIES = "\0deliveries";
const ANSWERS = "\0answers";

type StoredPart = Pick<StoredRoom, "backend">;

export interface LinkContext {
  readonly rules: Rules;
  readonly room: Room;
  readonly writes: WriteScheduler;
  readonly events: EventOutbox;
  nowMs(): number;
  log(line: string): void;
}

/** A match's side of the backend: it turns a tick's calls into attempts, and answers and signals into the next record. */
export class BackendLink {
  readonly #context: LinkContext;
  readonly #layout: BackendLayout;
  readonly #outbox: CallOutbox;
  readonly #inbox: BackendInbox;
  readonly #leavers: Map<number, string | null>;
  /** The first leaver of each seat whose `leave` has run since the last write. A roll-back puts them in the roster again. */
  readonly #unwrittenLeavers = new Map<number, string | null>();
  readonly #loggedAtMs = new Map<string, number>();

  constructor({ backend }: StoredPart, context: LinkContext) {
    this.#context = context;
    this.#layout = context.rules.backendLayout;
    this.#inbox = new BackendInbox(backend?.answers ?? [], backend?.signalIds ?? []);
    this.#leavers = new Map(backend?.leavers);
    this.#outbox = new CallOutbox(backend?.callCount ?? 0, backend?.calls ?? [], {
      unanswered: (call) => this.#answer(call, null),
      timedOut: (call, afterMs) => this.#report(call, `It did not return within ${Math.round(afterMs)} ms.`),
      givenUp: (call) => {
        context.writes.requestFor(DELIVERIES, ROUTINE, context.nowMs());
        if (call.giveUpAtMs - call.madeAtMs < MAX_DELIVERY_MS) return;
        context.log(`${this.#labelOf(call)} never returned in 30 days, and is dropped: ${JSON.stringify(call)}`);
      },
    });
  }

  get waitingCalls(): number {
    return this.#outbox.size;
  }

  get timerMs(): number {
    return this.#outbox.timerMs;
  }

  /**
   * When the rules should run even if nothing else calls for a tick: for a signal, a `leave` that may call, or an answer.
   * A rule may ask again at each answer, so answers have a write budget.
   */
  get tickDueMs(): number {
    if (this.#inbox.signals.length + this.#leavers.size > 0) return -Infinity;
    return this.#inbox.isEmpty ? Infinity : this.#context.writes.budget.allowsAtMs(ANSWERS);
  }

  /** Whether this player's last `leave` has run, and every call about them has been delivered. */
  isSettled(player: string): boolean {
    const isLeaving = !this.#context.room.lifecycle.ended && [...this.#leavers.values()].includes(player);
    return !isLeaving && !this.#outbox.hasCallsAbout(player);
  }

  /** Whether this player's commands must wait for their earlier calls. */
  isBackedUp({ player }: Seat): boolean {
    return player !== null && this.#outbox.isBackedUp(player);
  }

  released({ number, player }: Seat, roster: readonly RosterEntry[]): void {
    if (this.#layout.calls.length > 0 && entryOf(roster, number) && !this.#leavers.has(number))
      this.#leavers.set(number, player);
  }

  /** A game with no calls stores no leavers. If a deploy has added calls, those whose `leave` has yet to run are unknown. */
  resumed(roster: readonly RosterEntry[]): void {
    const { room } = this.#context;
    if (this.#layout.calls.length === 0 || room.lifecycle.ended) return;
    for (const { seat, name } of roster) {
      const holder = room.seatNumbered(seat);
      const isChangingTeam = !room.lifecycle.hasStarted && holder?.hasArrived && holder.name === name;
      if (!holder?.isInRoster && !isChangingTeam && !this.#leavers.has(seat)) this.#leavers.set(seat, null);
    }
  }

  /** Returns true once the tick that ran it is stored. Until then, ask again. Throws `"bad_value"`, `"ended"` or `"busy"`. */
  signal(id: string, name: string, payload: unknown): boolean {
    const { rules, room } = this.#context;
    const stage = this.#inbox.stageOf(id);
    if (stage !== "unknown") return stage === "stored";
    const { signals } = this.#layout;
    const { type } =
      signals.find((one) => one.name === name) ??
      fail(
        "bad_value",
        `${rules.game.name} has no signal ${JSON.stringify(name)}. It has ${signals.map((one) => one.name).join(", ") || "none"}.`,
      );
    const plain = asJson(unpack(type, packAt(type, payload ?? {}, STRICT, name, "bad_value"))) as Plain;
    if (room.lifecycle.ended) fail("ended", "This match has ended.");
    this.#inbox.addSignal({ id, recorded: [name, plain] });
    return false;
  }

  isSignalPending(id: string): boolean {
    return ["waiting", "ran"].includes(this.#inbox.stageOf(id));
  }

  /** What the next record takes in. Null if nothing is waiting. */
  incoming(): Pick<TickRecord, "answers" | "signals"> | null {
    if (this.#inbox.isEmpty) return null;
    const answers = this.#inbox.answers.map(({ name, answer, payload, seat, player }): RecordedAnswer => {
      const holder = seat === null ? undefined : this.#context.room.seatNumbered(seat);
      return [name, answer, payload, holder?.player === player && holder.hasArrived ? seat : null];
    });
    const signals = this.#inbox.signals.map(({ recorded }) => recorded);
    return { answers: answers[0] && answers, signals: signals[0] && signals };
  }

  /** Takes the calls of a tick that has run. */
  ticked({ leaves = [], answers, signals }: Partial<TickRecord>, calls: readonly TickCall[], nowMs: number): void {
    const { room, writes } = this.#context;
    for (const { index, payload, seat, isDuringLeave, sender: senderSeat } of calls) {
      const { name, answer, deadlineMs } = this.#layout.calls[index]!;
      const isLeaver = this.#leavers.has(seat!) && (isDuringLeave || !leaves.includes(seat!));
      const player =
        (isLeaver ? this.#leavers.get(seat!) : seat === null ? null : room.seatNumbered(seat)?.player) ?? null;
      const sender = (senderSeat === null ? null : room.seatNumbered(senderSeat)?.player) ?? null;
      const [answerByMs, giveUpAtMs] = answer
        ? [nowMs + deadlineMs, nowMs + deadlineMs]
        : [null, nowMs + MAX_DELIVERY_MS];
      this.#outbox.add({ name, payload, seat, player, sender, madeAtMs: nowMs, answerByMs, giveUpAtMs });
      // The rules are waiting, so the call should not wait for the routine write.
      if (answer) writes.requestFor(sender ?? RULES, URGENT, nowMs);
    }
    for (const seat of leaves) {
      const player = this.#leavers.get(seat);
      if (player !== undefined && !this.#unwrittenLeavers.has(seat)) this.#unwrittenLeavers.set(seat, player);
      this.#leavers.delete(seat);
    }
    if (answers || signals) this.#inbox.ran();
    if (answers) writes.budget.chargeNextWrite(ANSWERS, MOVE_COST_MS);
    if (signals) writes.request(URGENT);
  }

  /** Throws `"too_large"` if the backend has fallen too far behind. The calls are all kept. */
  checkRoom(): void {
    if (!this.#outbox.isOverfull) return;
    const bound = `${MAX_WAITING_CALLS} calls or ${MAX_WAITING_CALL_BYTES} bytes`;
    const message = `${this.#context.rules.game.name}: too_large: over ${bound} are waiting for the backend. They will still be delivered.`;
    throw new EdgetickError("too_large", message);
  }

  ended(): void {
    this.#inbox.clear();
    this.#leavers.clear();
  }

  /** Begins the attempts that are due. */
  takeDue(deadlines: Deadlines): BackendCall[] {
    const { lifecycle, recovery } = this.#context.room;
    const { id: matchId, code } = lifecycle.init;
    return this.#outbox.takeDue(deadlines, recovery.untilMs).map(({ number, name, payload, player }) => {
      const declared = this.#layout.calls.find((one) => one.name === name);
      const sent = declared ? fitted(declared.type, payload) : payload;
      // A rematch that never started is soon deleted, and can then be made again under the same id.
      const id = `${matchId}:${Math.floor(lifecycle.createdAtMs)}:${number}`;
      return { number, startedMs: deadlines.nowMs, id, matchId, code, name, payload: sent, player };
    });
  }

  settle({ number, name, player, startedMs }: BackendCall, outcome: CallOutcome, nowMs: number): void {
    let answer: Plain | null = null;
    try {
      if ("error" in outcome) throw outcome.error;
      const type = this.#layout.calls.find((one) => one.name === name)?.answer;
      if (type && outcome.value !== null) answer = checkedPayload(type, fromRow(type, outcome.value), "Its answer");
    } catch (error) {
      this.#report({ name, player }, error);
      return this.#outbox.failed(number, startedMs, nowMs);
    }
    const call = this.#outbox.delivered(number);
    if (!call) return;
    this.#context.writes.requestFor(DELIVERIES, ROUTINE, nowMs);
    if (call.answerByMs !== null) this.#answer(call, answer);
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    this.#unwrittenLeavers.clear();
    const callbacks = [this.#outbox.beginWrite(), this.#inbox.beginWrite()];
    return () => callbacks.forEach((callback) => callback());
  }

  rollBack(): void {
    this.#outbox.rollBack();
    this.#inbox.rollBack();
    for (const [seat, player] of this.#unwrittenLeavers) this.#leavers.set(seat, player);
  }

  toStored(): StoredPart {
    const [{ count: callCount, calls }, { answers, signalIds }] = [this.#outbox, this.#inbox];
    if (callCount + signalIds.length + this.#leavers.size === 0) return {};
    return { backend: { callCount, calls, answers: [...answers], signalIds, leavers: [...this.#leavers] } };
  }

  #answer({ name, payload, seat, player }: StoredCall, answer: Plain | null): void {
    if (!this.#context.room.lifecycle.ended) this.#inbox.addAnswer({ name, payload, seat, player, answer });
  }

  #labelOf({ name }: { readonly name: string }): string {
    const { rules, room } = this.#context;
    return `${rules.game.name}: match ${room.lifecycle.init.code}: the backend's calls.${name}()`;
  }

  #report(call: Pick<StoredCall, "name" | "player">, error: unknown): void {
    const nowMs = this.#context.nowMs();
    if (nowMs - (this.#loggedAtMs.get(call.name) ?? -Infinity) < LOG_EVERY_MS) return;
    this.#loggedAtMs.set(call.name, nowMs);
    const [message, stack] = [messageOf(error), error instanceof Error ? String(error.stack ?? "") : ""];
    this.#context.events.failed({ call: call.name, player: call.player, message, stack });
    this.#context.log(
      `${this.#labelOf(call)} failed, and will be tried again. This is logged at most once a minute.\n${stack || message}`,
    );
  }
}
