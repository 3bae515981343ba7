import { TICK_RATE } from "./constants.ts";

/**
 * Calls each player once a tick, at its own moment within the tick, as independent clients would act.
 * `changes` says whether its input changes on this tick. It returns the function that stops them.
 */
export function playEveryTick(players: readonly ((changes: boolean) => void)[], changesASecond: number): () => void {
  const startMs = performance.now();
  const timers = players.map((play, index) => {
    const phase = (index * 0.618) % 1;
    const changesBy = (tick: number): number =>
      Math.floor((tick * changesASecond) / TICK_RATE + index / players.length);
    const schedule = (tick: number): NodeJS.Timeout =>
      setTimeout(
        () => {
          play(changesBy(tick) > changesBy(tick - 1));
          timers[index] = schedule(tick + 1);
        },
        Math.max(1, startMs + ((tick + phase) * 1000) / TICK_RATE - performance.now()),
      );
    return schedule(1);
  });
  return () => timers.forEach(clearTimeout);
}
