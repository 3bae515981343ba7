// Puts the graphs together from the registry, the console's store and its shards.
import { matchTotals } from "../matchmaking/registry/queries.ts";
import type { Metrics, Point, Range, Totals } from "./answers.ts";
import type { AdminPorts } from "./extension.ts";
import { MINUTE_MS, floorTo } from "./logs/series.ts";
import { askEveryShard, storeAt } from "./services.ts";

/** Older rows are stored by the quarter of an hour, so every longer step is a multiple of that. */
const STEPS: Record<Range, { readonly stepMinutes: number; readonly count: number }> = {
  hour: { stepMinutes: 1, count: 60 },
  day: { stepMinutes: 15, count: 96 },
  week: { stepMinutes: 60, count: 168 },
  month: { stepMinutes: 360, count: 120 },
};

function sum<Key extends string>(rows: readonly Record<Key, number>[], key: Key): number {
  return rows.reduce((total, row) => total + row[key], 0);
}

const totalsOf = (rows: readonly Totals[]): Totals => ({
  players: sum(rows, "players"),
  matches: sum(rows, "matches"),
});

/** With no `game`, those of all games together. */
export async function metricsOf(
  ports: AdminPorts,
  range: Range,
  game: string | undefined,
  nowMs: number,
): Promise<Metrics> {
  const { stepMinutes, count } = STEPS[range];
  const stepMs = stepMinutes * MINUTE_MS;
  const fromMs = floorTo(nowMs, stepMs) - (count - 1) * stepMs;
  const [live, totals, activity] = await Promise.all([
    matchTotals(ports.services),
    storeAt(ports)((store) => store.totals(fromMs, stepMs)),
    askEveryShard(ports, (shard) => shard.activity(fromMs, stepMs)),
  ]);
  const isWanted = (row: { readonly game: string }): boolean => game === undefined || row.game === game;
  function byStep<Row extends { readonly atMs: number; readonly game: string }>(rows: Row[]): Row[][] {
    const steps = Array.from({ length: count }, (): Row[] => []);
    for (const row of rows) if (isWanted(row)) steps[(row.atMs - fromMs) / stepMs]?.push(row);
    return steps;
  }

  const now = totalsOf(live.filter(isWanted));
  const sampled = byStep(totals);
  const points = byStep(activity.flat()).map((rows, index): Point => {
    const { players, matches } = totalsOf(sampled[index]!);
    const least = index === count - 1 ? now : { players: 0, matches: 0 };
    const waits = sum(rows, "waits");
    return {
      atMs: fromMs + index * stepMs,
      players: Math.max(players, least.players),
      matches: Math.max(matches, least.matches),
      meanWaitMs: waits > 0 ? sum(rows, "waitedMs") / waits : null,
      longestWaitMs: waits > 0 ? Math.max(...rows.map(({ longestWaitMs }) => longestWaitMs)) : null,
      dollars: sum(rows, "dollars"),
    };
  });
  return { now, stepMs, points };
}
