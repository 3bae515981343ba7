/** How long a request for news is held when there is none. It must be well under AWAY_MS. */
const HOLD_MS = 4_000;
/** One for each tab that a player waits in. Beyond that, the oldest is answered at once. */
const MAX_HELD_A_PLAYER = 8;

/** Requests for a queue's news, each waiting until there is some. */
export class LongPolls {
  readonly #endings = new Map<string, Set<() => void>>();

  hold(player: string): Promise<void> {
    const endings = this.#endings.get(player) ?? new Set();
    const [oldest] = endings;
    if (endings.size >= MAX_HELD_A_PLAYER) oldest!();
    return new Promise((resolve) => {
      const end = (): void => {
        clearTimeout(timer);
        endings.delete(end);
        if (endings.size === 0) this.#endings.delete(player);
        resolve();
      };
      const timer = setTimeout(end, HOLD_MS);
      this.#endings.set(player, endings.add(end));
    });
  }

  release(player: string): void {
    for (const end of this.#endings.get(player) ?? []) end();
  }
}
