// The one filter between a frame and a client. Snapshots, events, births and spectators all pass through it.
import { type Access, EVERYONE, OWNER, TEAM } from "../../core/codec/field-type.ts";
import type { RosterEntry } from "../../core/game/context.ts";
import type { Hook } from "../../core/game/game.ts";
import { isGrid } from "../../core/game/grid.ts";
import type { AnyGrid, Rules } from "../../core/game/rules.ts";
import type { TableLayout } from "../../core/schema/layout.ts";
import type { Plain } from "../../core/schema/pack.ts";
import type { State } from "../../core/simulation/state.ts";
import { FIRST_CELL, type Frame, ID, NO_OWNER, OWNER_CELL, type Row, type Rows } from "../../core/world/frame.ts";
import {
  type ReadonlyEntityTable,
  type WorldReader,
  createWorldReader,
  readEntity,
} from "../../core/world/readonly-world.ts";
import { withoutTeleports } from "../../core/world/teleports.ts";
import { InterestFailed } from "./interest-failed.ts";
import { InterestGrid } from "./interest-grid.ts";

/** Undefined for a spectator. */
export type Viewer = RosterEntry | undefined;
/** Whether a viewer sees a row. `inFrame` is false for an event's subject, which may have changed or despawned since. */
type Test = (row: Row, inFrame: boolean) => boolean;

/** A row that did not change keeps its masked copy, which lets the encoder skip it. */
const maskedRows = [new WeakMap<Row, Row>(), new WeakMap<Row, Row>()] as const;

function mask(table: TableLayout, row: Row, access: Access): Row {
  if (access === OWNER) return row;
  let masked = maskedRows[access].get(row);
  if (!masked) {
    const hides = (index: number): boolean => (table.columns[index - FIRST_CELL]?.type.access ?? EVERYONE) > access;
    // A viewer who sees nothing that is blended has no need to know of teleports.
    const isDrawn = table.columns.some(({ type }) => type.isSmooth && type.access <= access);
    masked = (isDrawn ? row : withoutTeleports(row)).map((cell, index) =>
      hides(index) ? undefined : cell,
    ) as unknown as Row;
    maskedRows[access].set(row, masked);
  }
  return masked;
}

function finestAccessOf(tables: readonly TableLayout[]): Access {
  return Math.max(
    ...tables.flatMap(({ access, columns }) => [access, ...columns.map(({ type }) => type.access)]),
  ) as Access;
}

function both(first: Test | null, second: Test | null): Test | null {
  return first && second ? (row, inFrame) => first(row, inFrame) && second(row, inFrame) : (first ?? second);
}

/** What each viewer may see of one tick. */
export class VisibilityFilter {
  readonly state: State;
  readonly #tables: readonly TableLayout[];
  readonly #interests: readonly object[];
  readonly #options: unknown;
  /** The strictest access of any field or table. It says who can share one view: everyone, a team, or nobody. */
  readonly #finest: Access;
  /** The view of each team, and under null the spectators'. */
  #views: Map<string | null, Frame> | undefined;
  /** The views made so far, by their viewers' place on the grid. Viewers who see the same rows get the same view. */
  readonly #alike: (Frame[] | undefined)[] = [];
  /** A grid finds its rows without a test of each, so the first one is applied before any other interest. */
  readonly #firstGrid: AnyGrid | undefined;
  readonly #grids: Map<AnyGrid, InterestGrid>;
  #teams: Map<number, string | null> | undefined;
  readonly #read: WorldReader;
  #world: Plain | undefined;

  /** The filter of an `earlier` tick of the same match lets this one reuse its grids and entities. It changes no answer. */
  constructor({ game, hooks }: Rules, state: State, options: unknown, earlier?: VisibilityFilter) {
    this.state = state;
    this.#tables = game.layout.tables;
    this.#options = options;
    this.#grids = earlier ? earlier.#grids : new Map();
    this.#read = earlier ? earlier.#read : createWorldReader(this.#tables);
    this.#interests = earlier ? earlier.#interests : [hooks.interest ?? []].flat();
    this.#firstGrid = earlier ? earlier.#firstGrid : this.#interests.find(isGrid);
    this.#finest = earlier ? earlier.#finest : this.#interests.length > 0 ? OWNER : finestAccessOf(this.#tables);
  }

  /** Viewers who see the same get the same object, so that it is encoded once. */
  frameFor(viewer: Viewer): Frame {
    if (this.#finest === EVERYONE) return this.state.frame;
    if (viewer && (this.#finest === OWNER || viewer.team === null)) return this.#viewOf(viewer);
    const audience = viewer?.team ?? null;
    this.#views ??= new Map();
    if (!this.#views.has(audience)) this.#views.set(audience, this.#viewOf(viewer));
    return this.#views.get(audience)!;
  }

  sees(viewer: Viewer, table: number, row: Row): boolean {
    return this.#testFor(viewer, table)?.(row, false) ?? true;
  }

  #viewOf(viewer: Viewer): Frame {
    const cells = this.#firstGrid ? this.#cellsOf(this.#firstGrid, viewer) : null;
    const frame = this.state.frame.map((rows, index) => this.#filter(viewer, index, rows, cells));
    const alike = (this.#alike[cells?.groupOf(viewer?.seat ?? NO_OWNER) ?? 0] ??= []);
    for (const known of alike) if (known.every((rows, index) => rows === frame[index])) return known;
    alike.push(frame);
    return frame;
  }

  #filter(viewer: Viewer, index: number, rows: Rows, cells: InterestGrid | null): Rows {
    const table = this.#tables[index]!;
    if (index > 0) {
      if (cells?.covers(index)) rows = cells.rowsFor(viewer?.seat ?? NO_OWNER, index);
      const test = this.#testFor(viewer, index, this.#firstGrid);
      if (test) rows = rows.filter((row) => test(row, true));
    }
    return table.hasHiddenColumns ? rows.map((row) => mask(table, row, this.#accessTo(viewer, row))) : rows;
  }

  #accessTo(viewer: Viewer, row: Row): Access {
    if (!viewer) return EVERYONE;
    if (row[OWNER_CELL] === viewer.seat) return OWNER;
    this.#teams ??= new Map(this.state.roster.map(({ seat, team }) => [seat, team]));
    return viewer.team !== null && this.#teams.get(row[OWNER_CELL]) === viewer.team ? TEAM : EVERYONE;
  }

  /** Null when the viewer sees the whole table. It leaves out an interest that is `applied` already. */
  #testFor(viewer: Viewer, index: number, applied?: object): Test | null {
    const { access } = this.#tables[index]!;
    let passes: Test | null = access === EVERYONE ? null : (row) => this.#accessTo(viewer, row) >= access;
    for (const one of this.#interests) {
      if (one === applied) continue;
      passes = both(passes, isGrid(one) ? this.#gridTest(one, viewer, index) : this.#authorTest(one, viewer, index));
    }
    return passes && ((row, inFrame) => row[OWNER_CELL] === viewer?.seat || passes(row, inFrame));
  }

  /** Null when this grid hides nothing from the viewer. */
  #cellsOf(grid: AnyGrid, viewer: Viewer): InterestGrid | null {
    if (!viewer && grid.spectators === "all") return null;
    let cells = this.#grids.get(grid);
    if (!cells) this.#grids.set(grid, (cells = new InterestGrid(grid, this.#tables)));
    return cells.moveTo(this.state.frame);
  }

  #gridTest(grid: AnyGrid, viewer: Viewer, index: number): Test | null {
    const cells = this.#cellsOf(grid, viewer);
    return cells?.covers(index) ? (row): boolean => cells.holds(viewer?.seat ?? NO_OWNER, index, row) : null;
  }

  #authorTest(visibility: object, viewer: Viewer, index: number): Test | null {
    const table = this.#tables[index]!;
    if (!Object.hasOwn(visibility, table.name)) return null;
    const visible = (visibility as Record<string, Hook>)[table.name]!;
    const world = (this.#world ??= this.#read(this.state.frame));
    const entities = world[table.name] as ReadonlyEntityTable;
    const who = {
      seat: viewer?.seat ?? null,
      team: viewer?.team ?? null,
      options: this.#options,
      roster: this.state.roster,
    };
    return (row, inFrame) => {
      try {
        return Boolean(visible(inFrame ? entities.get(row[ID]) : readEntity(table, row), world, who));
      } catch (error) {
        throw new InterestFailed(`interest.${table.name}`, error);
      }
    };
  }
}
