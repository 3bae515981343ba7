// The one filter between a frame and a client. Snapshots, events, births and spectators all pass through it.
import { isGrid, positionColumns } from "../core/api/check-rules.ts";
import type { RosterEntry } from "../core/api/context.ts";
import type { Hook } from "../core/api/game.ts";
import type { Grid, Rules } from "../core/api/rules.ts";
import { FIRST_CELL, type Frame, ID, OWNER_CELL, type Row, type Rows } from "../core/frames/frame.ts";
import type { ReadonlyEntityTable } from "../core/frames/table.ts";
import { readEntity, readWorld } from "../core/frames/world.ts";
import type { TableLayout } from "../core/schema/layout.ts";
import type { Plain } from "../core/schema/pack.ts";
import { type Access, EVERYONE, OWNER, TEAM } from "../core/schema/spec.ts";
import type { State } from "../core/sim/state.ts";

/** Undefined for a spectator. */
export type Viewer = RosterEntry | undefined;
/** `place` is the row's place in the frame, or -1 for one that is not in it. */
type Test = (row: Row, place: number) => boolean;

/** A row that did not change keeps its masked copy, which lets the encoder skip it. */
const maskedRows = [new WeakMap<Row, Row>(), new WeakMap<Row, Row>()] as const;

function mask(table: TableLayout, row: Row, access: Access): Row {
  if (access === OWNER) return row;
  let masked = maskedRows[access].get(row);
  if (!masked) {
    const hides = (index: number): boolean =>
      index >= FIRST_CELL && table.columns[index - FIRST_CELL]!.type.access > access;
    masked = row.map((cell, index) => (hides(index) ? undefined : cell)) as unknown as Row;
    maskedRows[access].set(row, masked);
  }
  return masked;
}

/** The cell of each row of one table, along each axis. */
class Cells {
  readonly xs: Float64Array;
  readonly ys: Float64Array;
  readonly along: (row: Row, axis: 0 | 1) => number;

  constructor(table: TableLayout, position: readonly [number, number], rows: Rows, cellSize: number) {
    this.along = (row, axis) => {
      const { step, divisor } = table.columns[position[axis]]!.type;
      return Math.floor(((row[FIRST_CELL + position[axis]] as number) * step) / divisor / cellSize);
    };
    this.xs = new Float64Array(rows.length);
    this.ys = new Float64Array(rows.length);
    rows.forEach((row, place) => {
      this.xs[place] = this.along(row, 0);
      this.ys[place] = this.along(row, 1);
    });
  }
}

/** What each viewer may see of one tick. */
export class Sight {
  readonly state: State;
  readonly #tables: readonly TableLayout[];
  readonly #interests: readonly object[];
  readonly #options: unknown;
  /** The finest access that anything is hidden by, which says how many viewers can share one view. */
  readonly #finest: Access;
  readonly #views = new Map<number | string, Frame>();
  readonly #cells = new Map<string, Cells | null>();
  #teams: Map<number, string | null> | undefined;
  #world: Plain | undefined;

  constructor({ game, hooks }: Rules, state: State, options: unknown) {
    this.state = state;
    this.#tables = game.layout.tables;
    this.#interests = [hooks.interest ?? []].flat();
    this.#options = options;
    const levels = this.#tables.flatMap((table) => [table.access, ...table.columns.map(({ type }) => type.access)]);
    this.#finest = this.#interests.length > 0 ? OWNER : (Math.max(...levels) as Access);
  }

  /** Viewers with the same rights get the same object, so that it is encoded once. */
  frameFor(viewer: Viewer): Frame {
    if (this.#finest === EVERYONE) return this.state.frame;
    const audience = (this.#finest === TEAM ? viewer?.team : null) ?? viewer?.seat ?? -1;
    let frame = this.#views.get(audience);
    if (!frame)
      this.#views.set(audience, (frame = this.state.frame.map((rows, index) => this.#filter(viewer, index, rows))));
    return frame;
  }

  sees(viewer: Viewer, table: number, row: Row): boolean {
    return this.#testFor(viewer, table)?.(row, -1) ?? true;
  }

  #filter(viewer: Viewer, index: number, rows: Rows): Rows {
    const table = this.#tables[index]!;
    const test = index > 0 ? this.#testFor(viewer, index) : null;
    const seen = test ? rows.filter(test) : rows;
    return table.hasHiddenColumns ? seen.map((row) => mask(table, row, this.#accessTo(viewer, row))) : seen;
  }

  #accessTo(viewer: Viewer, row: Row): Access {
    if (!viewer) return EVERYONE;
    if (row[OWNER_CELL] === viewer.seat) return OWNER;
    this.#teams ??= new Map(this.state.roster.map(({ seat, team }) => [seat, team]));
    return viewer.team !== null && this.#teams.get(row[OWNER_CELL]) === viewer.team ? TEAM : EVERYONE;
  }

  /** Null when the viewer sees the whole table. */
  #testFor(viewer: Viewer, index: number): Test | null {
    const { access } = this.#tables[index]!;
    const byAccess: Test | null = access === EVERYONE ? null : (row) => this.#accessTo(viewer, row) >= access;
    const byInterest = this.#interests.map((one) =>
      isGrid(one) ? this.#gridTest(one, viewer, index) : this.#authorTest(one, viewer, index),
    );
    const tests = [byAccess, ...byInterest].filter((test) => test !== null);
    if (tests.length === 0) return null;
    const passes = tests.reduce((first, second) => (row, place) => first(row, place) && second(row, place));
    const seat = viewer?.seat ?? Number.NaN;
    return (row, place) => row[OWNER_CELL] === seat || passes(row, place);
  }

  #cellsOf(index: number, cellSize: number): Cells | null {
    const key = `${index} ${cellSize}`;
    if (!this.#cells.has(key)) {
      const table = this.#tables[index]!;
      const position = positionColumns(table);
      this.#cells.set(key, position && new Cells(table, position, this.state.frame[index]!, cellSize));
    }
    return this.#cells.get(key)!;
  }

  #gridTest({ around, cellSize, spectators }: Grid, viewer: Viewer, index: number): Test | null {
    const cells = this.#cellsOf(index, cellSize);
    if (!cells || (!viewer && spectators === "all")) return null;
    const aroundIndex = this.#tables.findIndex(({ name }) => name === around);
    const centre = viewer ? this.state.frame[aroundIndex]!.findIndex((row) => row[OWNER_CELL] === viewer.seat) : -1;
    if (centre < 0) return () => false;
    const centres = this.#cellsOf(aroundIndex, cellSize)!;
    const [x, y] = [centres.xs[centre]!, centres.ys[centre]!];
    const { xs, ys, along } = cells;
    return (row, place) =>
      Math.abs((place < 0 ? along(row, 0) : xs[place]!) - x) <= 1 &&
      Math.abs((place < 0 ? along(row, 1) : ys[place]!) - y) <= 1;
  }

  #authorTest(visibility: object, viewer: Viewer, index: number): Test | null {
    const table = this.#tables[index]!;
    if (!Object.hasOwn(visibility, table.name)) return null;
    const visible = (visibility as Record<string, Hook>)[table.name]!;
    const world = (this.#world ??= readWorld(this.#tables, this.state.frame));
    const entities = world[table.name] as ReadonlyEntityTable;
    const who = {
      seat: viewer?.seat ?? null,
      team: viewer?.team ?? null,
      options: this.#options,
      roster: this.state.roster,
    };
    return (row, place) => Boolean(visible(place < 0 ? readEntity(table, row) : entities.get(row[ID]), world, who));
  }
}
