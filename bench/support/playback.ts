// A workload as an edgetick game, written as an author would: plain fields, and no hints for the codec.
import { type Rules, defineGame, defineRules, grid, t } from "edgetick";
import type { Values, Workload } from "../workloads.ts";

export interface Viewers {
  readonly count: number;
  readonly cellSize: number;
}

/**
 * The entities follow the workload's frames, one a tick. With `viewers`, seat N owns entity N and sees the nine cells
 * around it. The rules ask for each entity that moves by its id, or with `visitsAll` go through the whole table.
 */
export function playback(
  { tickRate, fields, frames }: Workload,
  frameAt: (tick: number) => number,
  viewers?: Viewers,
  visitsAll = false,
): Rules {
  const columns = Object.entries(fields).map(
    ([name, [min, max, step]]) => [name, step === 1 ? t.int(min, max) : t.fixed(min, max, step)] as const,
  );
  const game = defineGame({
    name: "playback",
    tickRate,
    seats: { min: 1, max: viewers?.count ?? 1 },
    state: { things: t.table(Object.fromEntries(columns) as Record<"x" | "y", ReturnType<typeof t.fixed>>) },
  });
  const write = writerOf({ tickRate, fields, frames });
  return defineRules(game, {
    setup(world) {
      for (const values of frames[0]!) world.things.spawn(values);
    },
    join(world, ctx) {
      if (viewers) world.things.give([...world.things][ctx.seat]!, ctx.seat);
    },
    step({ things }, ctx) {
      const all = visitsAll ? [...things] : null;
      write((index) => (all ? all[index] : things.get(index + 1))!, frameAt(ctx.tick));
    },
    ...(viewers && { interest: grid({ cellSize: viewers.cellSize, around: "things" }) }),
  });
}

/** Brings objects from the frame before to this one. It touches only those that changed, and returns their places. */
export function writerOf({
  fields,
  frames,
}: Workload): (thingAt: (index: number) => object, frame: number) => readonly number[] {
  const changed = frames.map((frame, tick) =>
    frame.flatMap((values, index) => (tick > 0 && !sameValues(values, frames[tick - 1]![index]!) ? [index] : [])),
  );
  // Plain assignments, where they will do, keep the cost of Object.assign out of the timings.
  const assign = Object.keys(fields).join() === "x,y" ? assignPlace : Object.assign;
  return (thingAt, frame) => {
    for (const index of changed[frame]!) assign(thingAt(index), frames[frame]![index]!);
    return changed[frame]!;
  };
}

function assignPlace(thing: { x?: number; y?: number }, values: Values): void {
  thing.x = values.x;
  thing.y = values.y;
}

function sameValues(expected: Values, actual: object): boolean {
  for (const name in expected) if (expected[name] !== (actual as Values)[name]) return false;
  return true;
}

export function checkDecoded(who: string, expected: readonly Values[], decoded: Iterable<object>): void {
  const things = [...decoded];
  if (things.length !== expected.length || !expected.every((values, index) => sameValues(values, things[index]!)))
    throw new Error(`${who} decoded a state that is not the one that was sent.`);
}

/** Those of a frame's entities that lie in the nine cells around one of them. */
export function inView(frame: readonly Values[], centre: number, cellSize: number): Values[] {
  const cellsApart = (a: number, b: number): number => Math.abs(Math.floor(a / cellSize) - Math.floor(b / cellSize));
  const { x, y } = frame[centre]!;
  return frame.filter((other) => cellsApart(other.x!, x!) <= 1 && cellsApart(other.y!, y!) <= 1);
}
