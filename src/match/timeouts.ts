import type { Simulation } from "../core/simulation/simulation.ts";
import type { Carry } from "./carry/carry.ts";
import type { ConnectionRegistry } from "./connections/connection-registry.ts";
import { Deadlines } from "./deadlines.ts";
import { timedOutResult } from "./room/results.ts";
import type { Room } from "./room/room.ts";
import type { Seating } from "./room/seating.ts";
import type { TickExecutor } from "./tick-executor.ts";

/** Players stay connected this long after the end, to see who wants a rematch. */
const LINGER_MS = 300_000;
/** Seats and sockets time out in seconds, so a ticking match need not check them on every tick. */
const CHECK_EVERY_MS = 250;

export interface TimeoutsContext {
  readonly simulation: Simulation;
  readonly room: Room;
  readonly seating: Seating;
  readonly connections: ConnectionRegistry;
  readonly executor: TickExecutor;
  /** Only on a page. The anchor then decides who has a seat, and when the match is too old or empty. */
  readonly carry: Carry | null;
}

/** Deals with whatever has run out of time: connections, seats, and the match itself. */
export class Timeouts {
  readonly #context: TimeoutsContext;
  #nextCheckMs = 0;
  /** The earliest deadline at the last check. */
  #earliestMs = Infinity;

  constructor(context: TimeoutsContext) {
    this.#context = context;
  }

  /** Returns the deadlines that remain. With `maySkip`, it does nothing if it has run very recently. */
  enforce(nowMs: number, maySkip: boolean): Deadlines {
    const { simulation, room, seating, connections, executor, carry } = this.#context;
    const { ended, hasStarted } = room.lifecycle;
    const deadlines = new Deadlines(nowMs);
    if (!ended) seating.releaseLeavers();
    carry?.update(nowMs);
    room.recovery.endWatchIfDue(nowMs);
    if (maySkip && nowMs < this.#nextCheckMs) {
      // The clock may stop in this poll, and a match with no deadline would then delete its alarm.
      deadlines.wakeAt(this.#earliestMs);
      return deadlines;
    }
    // Asynchronous play goes on without a player's link, so a dead one is not worth waking for.
    connections.closeDead(deadlines, !ended && !(room.policy.isAsynchronous && hasStarted));
    if (!ended && !carry) {
      seating.update(deadlines);
      const result = simulation.state.result ?? timedOutResult(room, seating, deadlines);
      if (result) executor.end(result, nowMs);
    } else if (ended && connections.size > 0 && deadlines.reachedOrWake(ended.atMs + LINGER_MS))
      connections.closeAfterEnd(nowMs);
    this.#earliestMs = deadlines.earliestMs;
    this.#nextCheckMs = Math.min(deadlines.earliestMs, nowMs + CHECK_EVERY_MS);
    return deadlines;
  }
}
