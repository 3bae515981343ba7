import { type InspectedParts, type Inspection, inspect, probesAwaitedUntilMs } from "./inspection.ts";
import { BLOCKING, type WriteScheduler } from "./persistence/write-scheduler.ts";
import type { Broadcaster } from "./replication/broadcaster.ts";
import { unranked } from "./room/results.ts";
import type { TickExecutor } from "./tick-executor.ts";

export interface OperatorContext extends InspectedParts {
  readonly broadcaster: Broadcaster;
  readonly executor: TickExecutor;
  readonly writes: WriteScheduler;
  nowMs(): number;
}

/** What the author's own code, or the operator's console, may ask of a match. */
export class OperatorRequests {
  readonly #context: OperatorContext;
  /** When the wait for the last probes' answers is over. */
  #probesUntilMs = -Infinity;

  constructor(context: OperatorContext) {
    this.#context = context;
  }

  /** When the wait for probes ends. `Infinity` once all have been answered, or given up on. */
  get timerMs(): number {
    const nowMs = this.#context.nowMs();
    return nowMs < this.#probesUntilMs && nowMs < probesAwaitedUntilMs(this.#context) ? this.#probesUntilMs : Infinity;
  }

  /** Measures each player's round trip, for `inspect`. */
  probe(): void {
    this.#context.broadcaster.sendProbes(this.#context.nowMs());
    this.#probesUntilMs = probesAwaitedUntilMs(this.#context);
  }

  /** With `maxValues`, a larger state is cut short. */
  inspect(maxValues?: number): Inspection {
    return inspect(this.#context, this.#context.nowMs(), maxValues);
  }

  /** The player loses their seat or their place as a spectator, and cannot come back. */
  kick(player: string, reason: string): void {
    this.#context.room.expel(player, reason);
  }

  /** Closes a banned player's seat and their place as a spectator. */
  evict(player: string, reason: string): void {
    this.#context.room.evict(player, reason);
  }

  /** The outcome is `"abandoned"`, so nobody is ranked. A match that has ended stays as it is. */
  end(reason: string): void {
    this.#context.executor.end(unranked("abandoned", reason), this.#context.nowMs());
  }

  /** Before a player is forgotten: closes their places. Returns their seat's name. */
  dismiss(player: string): string[] {
    const { room } = this.#context;
    const seat = room.seatOf(player);
    if (!room.participants.some((one) => one.player === player)) return [];
    room.expel(player, "Your data has been deleted.");
    return seat ? [seat.name] : [];
  }

  /** Has the newest tick stored at once. */
  flush(): void {
    this.#context.writes.request(BLOCKING);
  }
}
