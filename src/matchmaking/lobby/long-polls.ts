import type { Clock } from "../ports.ts";

/** How long a status request is held when nothing changes. It must be well under the waiting list's AWAY_MS. */
const HOLD_MS = 4_000;
/** A player has one poll for each tab that they wait in. Beyond this many, the oldest is answered at once. */
const MAX_POLLS_PER_PLAYER = 8;

/** The requests for a queue status that are being held until the status changes. */
export class LongPolls {
  readonly #clock: Clock;
  /** For each player, the functions that end their polls, oldest first. */
  readonly #byPlayer = new Map<string, Set<() => void>>();

  constructor(clock: Clock) {
    this.#clock = clock;
  }

  /** Resolves when `release` is called for the player, or after HOLD_MS. */
  hold(player: string): Promise<void> {
    const polls = this.#byPlayer.get(player) ?? new Set();
    const [endOldest] = polls;
    if (polls.size >= MAX_POLLS_PER_PLAYER) endOldest!();
    return new Promise((resolve) => {
      const end = (): void => {
        cancelTimer();
        polls.delete(end);
        if (polls.size === 0) this.#byPlayer.delete(player);
        resolve();
      };
      const cancelTimer = this.#clock.setTimer(HOLD_MS, end);
      this.#byPlayer.set(player, polls.add(end));
    });
  }

  release(player: string): void {
    for (const end of this.#byPlayer.get(player) ?? []) end();
  }
}
