import { fail } from "../../core/errors.ts";
import { historyFrom } from "../../core/replay/rerun.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import { aliasOf } from "../carry/alias.ts";
import { type Checkpoint, lastTickOf } from "../carry/checkpoint.ts";
import { applyProgress } from "../carry/room-progress.ts";
import type { EventOutbox } from "../events/event-outbox.ts";
import type { Journal } from "../persistence/journal.ts";
import type { Room } from "../room/room.ts";
import type { TickExecutor } from "../tick-executor.ts";
import type { Tenure } from "./tenure.ts";

/** A page's clock may run this much too fast, and a new authority may begin this far ahead of the anchor. */
const MAX_CLOCK_RATE = 1.2;
const MAX_HEAD_START_SECONDS = 120;

export interface IntakeContext {
  readonly simulation: Simulation;
  readonly room: Room;
  readonly journal: Journal;
  readonly executor: TickExecutor;
  readonly events: EventOutbox;
  log(line: string): void;
}

/** Makes a page's checkpoint the anchor's own state, and its records part of the replay. */
export class CheckpointIntake {
  readonly #context: IntakeContext;
  readonly #tenure: Tenure;

  constructor(context: IntakeContext, tenure: Tenure) {
    this.#context = context;
    this.#tenure = tenure;
  }

  /** Returns why it cannot be taken, or null. Such a fault may be an earlier authority's, so its sender is not blamed. */
  take(checkpoint: Checkpoint, sender: string, nowMs: number): string | null {
    const { simulation, room, journal } = this.#context;
    const { afterTick, records, state, earlier, ending } = checkpoint;
    if (!state || !checkpoint.room) fail("bad_message", "A checkpoint for the anchor needs a state and its seats.");
    const { tick } = simulation.state;
    if (afterTick > tick) return `it begins after tick ${afterTick}, and the match has only reached ${tick}`;
    if (lastTickOf(checkpoint) > this.#latestTick(nowMs)) return `tick ${state.tick} cannot have come yet`;
    // A standby may be behind the anchor, and then has nothing to add.
    if (state.tick >= tick) {
      if (state.tick > tick) simulation.load(state, historyFrom(simulation.rules, state, earlier));
      for (const [record, hash] of records.slice(tick - afterTick)) journal.append(record, hash, state);
      applyProgress(room, checkpoint.room, simulation.state.roster, { aliasOf, keepsStreams: true });
    }
    if (ending) this.#end(ending, sender, nowMs);
    return null;
  }

  #latestTick(nowMs: number): number {
    const { atMs, tick } = this.#tenure.since;
    const seconds = (MAX_CLOCK_RATE * (nowMs - atMs)) / 1000 + MAX_HEAD_START_SECONDS;
    return tick + seconds * this.#context.room.game.tickRate;
  }

  #end({ result, failure }: NonNullable<Checkpoint["ending"]>, sender: string, nowMs: number): void {
    const { room, executor, events } = this.#context;
    if (failure) {
      // The words are the page's, so they are quoted.
      this.#context.log(
        `${room.game.name}: the page of ${sender} says that a rule threw: ${JSON.stringify(failure.message)}`,
      );
      events.failed({ call: null, player: null, message: failure.message, stack: "" });
    }
    executor.conclude(result, nowMs, failure);
  }
}
