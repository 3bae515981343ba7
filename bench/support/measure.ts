import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, readdirSync } from "node:fs";
import { getHeapSpaceStatistics } from "node:v8";

export function percentile(values: readonly number[], share: number): number {
  return values.toSorted((a, b) => a - b)[Math.min(values.length - 1, Math.floor(values.length * share))]!;
}

export function median(values: readonly number[]): number {
  return percentile(values, 0.5);
}

export function sum(values: readonly number[]): number {
  return values.reduce((total, value) => total + value, 0);
}

export function times(ratio: number): string {
  return `${ratio.toFixed(ratio < 2 ? 2 : 1)}×`;
}

export function verdict(target: string, met: boolean): string {
  return `${target}: ${met ? "met" : "MISSED"}`;
}

/**
 * Runs the contestants in turn, again and again, so that other load on the machine falls on all alike.
 * Each returns its figure for one round. The first round only warms up the compiler.
 */
export function interleaved<Name extends string>(
  rounds: number,
  contestants: Record<Name, () => number>,
): Record<Name, number> {
  const entries = Object.entries<() => number>(contestants);
  const results = Array.from({ length: rounds + 1 }, () => entries.map(([, round]) => round())).slice(1);
  const medians = entries.map(([name], index) => [name, median(results.map((round) => round[index]!))]);
  return Object.fromEntries(medians) as Record<Name, number>;
}

/** Times calls. Means of short runs take in garbage collection, and their median leaves out the system's interruptions. */
export class Stopwatch {
  readonly #lapsMs: number[] = [];

  time<Out>(work: () => Out): Out {
    const startMs = performance.now();
    const out = work();
    this.#lapsMs.push(performance.now() - startMs);
    return out;
  }

  /** Microseconds a call: the median over runs of `size` calls, of each run's mean. */
  microseconds(size: number): number {
    const runs = Array.from({ length: Math.floor(this.#lapsMs.length / size) }, (_, run) =>
      sum(this.#lapsMs.slice(run * size, (run + 1) * size)),
    );
    return (median(runs) * 1000) / size;
  }
}

/** What is still reachable, on the heap and in buffers. Compiled code and bytecode are left out. */
export function liveBytes(): number {
  if (!globalThis.gc) throw new Error("Memory is measured under node --expose-gc. Use npm run bench.");
  // Buffers are released a collection late.
  for (let pass = 0; pass < 3; pass++) globalThis.gc();
  const data = getHeapSpaceStatistics().filter(({ space_name }) => !/code|trusted/.test(space_name));
  return sum(data.map(({ space_used_size }) => space_used_size)) + process.memoryUsage().arrayBuffers;
}

/** The CPU time that a process has used, in user and system mode, on all its threads. */
export function cpuMs(pid: number): number {
  const tasks = `/proc/${pid}/task`;
  if (existsSync(`${tasks}/${pid}/schedstat`))
    return sum(readdirSync(tasks).map((task) => parseInt(readFileSync(`${tasks}/${task}/schedstat`, "utf8")))) / 1e6;
  const clock = execFileSync("ps", ["-o", "time=", "-p", String(pid)], { encoding: "utf8" });
  return clock.split(":").reduce((seconds, part) => seconds * 60 + Number(part), 0) * 1000;
}
