import type { MatchmakingPorts } from "./ports.ts";

/** An alarm that is this late is taken as lost, and set again, so that queues and deliveries do not stall. */
const LOST_AFTER_MS = 5_000;

/** A Lobby's or a Ledger's one alarm. It only ever moves earlier, so no stream of requests or restarts can put it off. */
export class EarliestAlarm {
  readonly #ports: Pick<MatchmakingPorts, "alarm" | "clock">;
  /** `Infinity` when there is no alarm. Undefined after a restart, until the stored alarm has been read. */
  #atMs: number | undefined;

  constructor(ports: Pick<MatchmakingPorts, "alarm" | "clock">) {
    this.#ports = ports;
  }

  /** Call this first whenever the alarm fires. */
  fired(): void {
    this.#atMs = Infinity;
  }

  /** Makes sure that the alarm fires by `dueMs`. `Infinity` asks for nothing. */
  async fireBy(dueMs: number): Promise<void> {
    if (dueMs === Infinity) return;
    const { alarm, clock } = this.#ports;
    if (this.#atMs === undefined) {
      const storedMs = await alarm.get();
      this.#atMs ??= storedMs ?? Infinity;
    }
    const soonestMs = clock.now() + 1;
    const isLost = this.#atMs < clock.now() - LOST_AFTER_MS;
    const atMs = isLost ? soonestMs : Math.max(dueMs, soonestMs);
    if (!isLost && this.#atMs <= atMs) return;
    this.#atMs = atMs;
    await alarm.set(atMs);
  }
}
