// A workload in @colyseus/schema at its best: the narrowest integer types, and views that are updated only on a change of cell.
import { Decoder, Encoder, type MapSchema, type Schema, StateView, schema, t } from "@colyseus/schema";
import { type Viewers, writerOf } from "../support/playback.ts";
import type { Range, Values, Workload } from "../workloads.ts";

// Large enough that it never grows in mid-run.
Encoder.BUFFER_SIZE = 1 << 20;

function narrowest([min, max, step]: Range): ReturnType<typeof t.uint8> {
  const [low, high] = [min / step, max / step];
  if (low >= 0) return high < 2 ** 8 ? t.uint8() : high < 2 ** 16 ? t.uint16() : t.uint32();
  const reach = Math.max(-low - 1, high);
  return reach < 2 ** 7 ? t.int8() : reach < 2 ** 15 ? t.int16() : t.int32();
}

/** The same workload counted in steps. It is converted beforehand, so Colyseus is not charged for rounding. */
export function inSteps({ tickRate, fields, frames }: Workload): Workload {
  const convert = (values: Values): Values =>
    Object.fromEntries(Object.entries(values).map(([name, value]) => [name, value / fields[name]![2]]));
  return { tickRate, fields, frames: frames.map((frame) => frame.map(convert)) };
}

type Thing = Schema & { x: number; y: number };

interface Classes {
  readonly Thing: new () => Thing;
  readonly State: new () => Schema & { things: MapSchema<Thing> };
}

function classesOf({ fields }: Workload, filtered: boolean): Classes {
  const columns = Object.fromEntries(Object.entries(fields).map(([name, range]) => [name, narrowest(range)]));
  const Thing = schema(columns as Record<"x" | "y", ReturnType<typeof narrowest>>, "Thing");
  return { Thing, State: schema({ things: filtered ? t.map(Thing).view() : t.map(Thing) }, "State") };
}

export interface ColyseusReader {
  decode(bytes: Uint8Array): void;
  readonly things: { get(key: string): Values | undefined; forEach(visit: (thing: Values) => void): void };
  /** In the order that they arrived. */
  all(): Iterable<Values>;
  /** In the workload's order. */
  sorted(): Values[];
}

/** Makes servers and clients of one workload, which must be in steps. */
export class ColyseusPeer {
  readonly #workload: Workload;
  readonly #viewers: Viewers | undefined;
  readonly #classes: Classes;
  readonly #write: ReturnType<typeof writerOf>;

  constructor(workload: Workload, viewers?: Viewers) {
    this.#workload = workload;
    this.#viewers = viewers;
    this.#classes = classesOf(workload, viewers !== undefined);
    this.#write = writerOf(workload);
  }

  /** `tick` gives one patch for each viewer, or one for all. Patches point into a buffer that the next tick reuses. */
  server(): { first: Uint8Array[]; tick(frame: number): Uint8Array[] } {
    const { frames, fields } = this.#workload;
    const state = new this.#classes.State();
    const encoder = new Encoder(state);
    const things = frames[0]!.map((values) => Object.assign(new this.#classes.Thing(), values));
    things.forEach((thing, index) => state.things.set(`${index}`, thing));
    const viewers = this.#viewers;
    const grid = viewers && new ViewGrid(things, viewers.count, viewers.cellSize / fields.x![2]);
    const patches = (): Uint8Array[] => {
      const cursor = { offset: 0 };
      const shared = encoder.encode(cursor);
      const sharedOffset = cursor.offset;
      const all = grid?.views.map((view) => encoder.encodeView(view, sharedOffset, cursor)) ?? [shared];
      encoder.discardChanges();
      return all;
    };
    return {
      first: patches().map((patch) => patch.slice()),
      tick: (frame) => {
        for (const index of this.#write((one) => things[one]!, frame)) grid?.moved(index);
        return patches();
      },
    };
  }

  reader(): ColyseusReader {
    const state = new this.#classes.State();
    const decoder = new Decoder(state);
    return {
      decode: (bytes) => void decoder.decode(bytes),
      get things() {
        return state.things as never;
      },
      all: () => state.things.values() as never,
      sorted: () => [...state.things].sort(([a], [b]) => Number(a) - Number(b)).map(([, thing]) => thing as never),
    };
  }
}

const CELLS_A_ROW = 64;
const AROUND = [-1, 0, 1].flatMap((row) => [-1, 0, 1].map((column) => row * CELLS_A_ROW + column));

function areNear(a: number, b: number): boolean {
  return Math.abs((a % CELLS_A_ROW) - (b % CELLS_A_ROW)) <= 1 && Math.abs(a - b) <= CELLS_A_ROW + 1;
}

/** Colyseus leaves it to the author to fill each StateView. View N is around thing N. */
class ViewGrid {
  readonly views: StateView[];
  readonly #things: readonly Thing[];
  readonly #cellSteps: number;
  readonly #cells: number[];
  readonly #members = new Map<number, Set<Thing>>();

  constructor(things: readonly Thing[], viewerCount: number, cellSteps: number) {
    this.#things = things;
    this.#cellSteps = cellSteps;
    this.#cells = things.map((thing) => this.#cellOf(thing));
    things.forEach((thing, index) => this.#membersOf(this.#cells[index]!).add(thing));
    this.views = this.#cells.slice(0, viewerCount).map((centre) => {
      const view = new StateView();
      for (const offset of AROUND) for (const thing of this.#membersOf(centre + offset)) view.add(thing);
      return view;
    });
  }

  moved(index: number): void {
    const thing = this.#things[index]!;
    const from = this.#cells[index]!;
    const to = this.#cellOf(thing);
    if (from === to) return;
    this.#membersOf(from).delete(thing);
    this.views.forEach((view, viewer) => {
      if (viewer === index) return this.#recentre(view, from, to);
      const sees = areNear(this.#cells[viewer]!, to);
      if (sees !== areNear(this.#cells[viewer]!, from)) view[sees ? "add" : "remove"](thing);
    });
    this.#membersOf(to).add(thing);
    this.#cells[index] = to;
  }

  #recentre(view: StateView, from: number, to: number): void {
    for (const offset of AROUND) {
      if (!areNear(from + offset, to)) for (const thing of this.#membersOf(from + offset)) view.remove(thing);
      if (!areNear(to + offset, from)) for (const thing of this.#membersOf(to + offset)) view.add(thing);
    }
  }

  /** A border of empty cells keeps the neighbours of an edge cell in their own rows. */
  #cellOf({ x, y }: Thing): number {
    return (Math.floor(y / this.#cellSteps) + 1) * CELLS_A_ROW + Math.floor(x / this.#cellSteps) + 1;
  }

  #membersOf(cell: number): Set<Thing> {
    if (!this.#members.has(cell)) this.#members.set(cell, new Set());
    return this.#members.get(cell)!;
  }
}
