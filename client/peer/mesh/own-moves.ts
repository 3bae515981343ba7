import { type Packed, same } from "../../../src/core/codec/field-type.ts";
import type { NumberedCommand } from "../../../src/core/protocol/messages.ts";
import { VIEW_STEPS } from "../../../src/core/simulation/state.ts";
import { inputCost } from "../../../src/match/inputs/record-budget.ts";
import { restingInput } from "../../../src/match/inputs/resting-input.ts";
import { neutralAfterMsOf } from "../../../src/match/inputs/tick-record-builder.ts";
import type { PacingContext } from "../../../src/match/pacing/pacing.ts";
import type { Seat } from "../../../src/match/room/seat.ts";
import { type Move, NO_MOVE } from "./part-codec.ts";

/** Makes the moves of this page's own player, from what its Session has sent. */
export class OwnMoves {
  readonly #context: PacingContext;
  readonly #seat: Seat;
  /** Every member numbers this seat's commands within this stream. */
  readonly #stream: string;
  #held: Packed;
  /** The last command that went into a part. A Session that reconnects sends it again, if it has not run yet. */
  #lastNumber: number;
  /** The commands that are in parts, and have not run. */
  #inFlight: NumberedCommand[] = [];
  #isStuck = false;

  constructor(context: PacingContext, seat: Seat) {
    const { state, rules } = context.simulation;
    this.#context = context;
    this.#seat = seat;
    this.#stream = seat.commands.stream;
    this.#held = state.inputs[seat.number] ?? rules.game.layout.input.initial;
    this.#lastNumber = seat.commands.lastRun;
  }

  /** True once the next command is one that only the edge can settle, such as a kick. */
  get needsEdge(): boolean {
    return this.#isStuck || this.#seat.commands.stream !== this.#stream;
  }

  /** Whether the Session is giving input, and has yet to give it for that tick. */
  isLateFor(tick: number): boolean {
    const clientTick = this.#context.connections.of(this.#seat)?.inputs.clientTick ?? 0;
    return clientTick > 0 && clientTick < tick;
  }

  take(tick: number, nowMs: number): Move {
    const { commands } = this.#seat;
    const answered = (commands.toStored().refusals[0]?.[0] ?? commands.lastRun + 1) - 1;
    return { ...this.#takeInput(tick, nowMs), commands: this.#takeCommands(nowMs), answered: Math.max(0, answered) };
  }

  /** That tick has run. */
  ran(tick: number): void {
    this.#context.connections.of(this.#seat)?.inputs.ran(tick);
    this.#inFlight = this.#inFlight.filter(({ number }) => number > this.#seat.commands.lastRun);
  }

  /** Takes every command that has not run, in order. */
  takeUnconfirmed(): NumberedCommand[] {
    const { commands } = this.#seat;
    const taken = this.#inFlight.splice(0);
    for (; commands.next && commands.next.heapBytes !== null; commands.take()) {
      const { number, index, payload } = commands.next;
      if (number > this.#lastNumber) taken.push({ number, index, payload });
    }
    return taken;
  }

  #takeInput(tick: number, nowMs: number): Move {
    const { simulation, room, connections, recordBudget } = this.#context;
    const connection = connections.of(this.#seat);
    const input = connection?.inputs.takeAhead(tick);
    const isSilent = nowMs - (connection?.heardAtMs ?? 0) > neutralAfterMsOf(room.game);
    // A Session gives no input until its clock is set, and the keys that were held before the handover still are.
    const given = connection?.inputs.clientTick ? input!.values : this.#held;
    const mustWait = !isSilent && inputCost(given) > 0 && recordBudget.allowsAtMs(this.#seat) > nowMs;
    const next = isSilent ? restingInput(room.game, this.#held) : given;
    const values = mustWait || same(next, this.#held) ? null : (this.#held = next);
    if (!input) return { ...NO_MOVE, values };
    const lateTicks = tick - input.origin;
    const backTicks = Math.min(
      simulation.history.reachTicks,
      lateTicks + (input.viewLag ?? connection!.inputs.viewLag),
    );
    return { ...NO_MOVE, values, presses: input.presses, lateTicks, rewind: Math.floor(backTicks * VIEW_STEPS) };
  }

  #takeCommands(nowMs: number): NumberedCommand[] {
    const { intake, recordBudget } = this.#context;
    const seat = this.#seat;
    const { next } = seat.commands;
    const commands: NumberedCommand[] = [];
    if (!next || !intake.mayRunOnClock(seat, nowMs) || recordBudget.bytesLeft(seat, nowMs) < 0) return commands;
    intake.take(seat, nowMs, ([, index, payload], [, number]) => {
      if (number > this.#lastNumber) commands.push({ number: (this.#lastNumber = number), index, payload });
    });
    this.#inFlight.push(...commands);
    this.#isStuck ||= seat.commands.next === next;
    return commands;
  }
}
