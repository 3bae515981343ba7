import type { Connection } from "../connections/connection.ts";
import { Seat } from "../room/seat.ts";
import { FixedRatePacing } from "./fixed-rate-pacing.ts";
import type { PacingContext } from "./pacing.ts";
import type { TickClock } from "./tick-clock.ts";

/** Holds each tick until every player has given input for it, or has been waited for long enough. */
export class StrictLockstepPacing extends FixedRatePacing {
  readonly #context: PacingContext;
  /** The connections that ticks wait for. One that misses a deadline is dropped from it until it catches up. */
  readonly #awaited = new WeakSet<Connection>();
  #heldUntilMs = 0;

  constructor(context: PacingContext) {
    super(context);
    this.#context = context;
  }

  /** A client sends once a turn. */
  override get minInputEvery(): number {
    const { tickRate, sendRate } = this.#context.room.game;
    return Math.floor(tickRate / sendRate);
  }

  protected override get heldUntilMs(): number {
    return this.#heldUntilMs;
  }

  protected override holdsTick(clock: TickClock, nowMs: number): boolean {
    const { simulation, connections, room } = this.#context;
    const deadlineMs = clock.nextTickMs + room.game.lockstep.strictMs!;
    let waits = false;
    for (const connection of connections.all) {
      if (!(connection.participant instanceof Seat)) continue;
      if (connection.inputs.clientTick > simulation.state.tick) this.#awaited.add(connection);
      else if (nowMs >= deadlineMs) this.#awaited.delete(connection);
      else waits ||= this.#awaited.has(connection);
    }
    this.#heldUntilMs = waits ? deadlineMs : 0;
    return waits;
  }
}
