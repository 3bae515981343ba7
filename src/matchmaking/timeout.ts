import type { Clock } from "./ports.ts";

/** Rejects with `errorOf()` if the work takes too long. The work itself goes on. */
export function withTimeout<Value>(
  clock: Clock,
  timeoutMs: number,
  work: Value | Promise<Value>,
  errorOf = (): Error => new Error(`It took over ${timeoutMs} ms.`),
): Promise<Value> {
  return new Promise((resolve, reject) => {
    const cancel = clock.setTimer(timeoutMs, () => reject(errorOf()));
    void Promise.resolve(work).then(resolve, reject).finally(cancel);
  });
}
