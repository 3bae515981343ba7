// Checks a declaration against the game's state, and compiles it.
import type { FieldType } from "../core/codec/field-type.ts";
import { type Parts, type TableLayout, compileLayout } from "../core/schema/layout.ts";
import type { Plain } from "../core/schema/pack.ts";
import { FIRST_CELL } from "../core/world/frame.ts";
import { AXES, Channel, QUANTITIES, type Quantity } from "./channel.ts";
import { objectAt, refuse } from "./declaration-errors.ts";
import type { Api } from "./native.ts";
import type { LoadedSpace } from "./space.ts";

type Maker = (rapier: Api, entity: Plain, options: unknown) => unknown;

/** How one table's entities become bodies. */
export interface TablePlan {
  readonly name: string;
  /** The table's place in a frame. */
  readonly index: number;
  readonly channels: readonly Channel[];
  readonly body: Maker | undefined;
  readonly colliders: Maker;
  readonly reshapeOn: readonly string[];
  readonly joints: readonly (readonly [field: string, make: Maker])[];
}

export interface Plan {
  readonly space: LoadedSpace;
  readonly tables: readonly TablePlan[];
  readonly gravity: unknown;
  readonly lengthUnit: number;
  readonly solverIterations: number;
  readonly level: ((rapier: Api, options: unknown) => unknown) | undefined;
}

const SETTINGS = ["space", "state", "options", "gravity", "lengthUnit", "solverIterations", "bodies", "level"];
const BODY_SETTINGS = ["body", "colliders", "reshapeOn", "joints", "fields"];

function functionAt(path: string, value: unknown, example: string): Maker {
  return typeof value === "function" ? (value as Maker) : refuse(`${path} must be a function, as in ${example}.`);
}

function fieldOf({ name, type }: TableLayout, field: unknown, path: string): FieldType {
  const found = type.children[type.names.indexOf(field as string)];
  return (
    found ?? refuse(`${path} names "${String(field)}", which is not a field of ${name}: ${type.names.join(", ")}.`)
  );
}

function compileChannel(table: TableLayout, quantity: Quantity, given: unknown, dimensions: number): Channel {
  const names = [given].flat() as string[];
  const fields = names.map((name) => fieldOf(table, name, `bodies.${table.name}.fields.${quantity}`));
  const isAngular = quantity === "rotation" || quantity === "angularVelocity";
  const size = isAngular && dimensions === 2 ? 1 : quantity === "rotation" ? 4 : dimensions;
  const axes = AXES.slice(0, size);
  const [first] = fields;
  const isNested = fields.length === 1 && first!.kind === "struct" && size > 1 && size < 4;
  const types = isNested ? axes.map((axis) => first!.children[first!.names.indexOf(axis)]!) : fields;
  const kinds = quantity === "rotation" ? ["angle", "fixed", "float"] : ["fixed", "float"];
  const fits =
    size === 4
      ? fields.length === 1 && first!.kind === "quat"
      : (isNested ? first!.names : types).length === size && types.every((type) => kinds.includes(type?.kind));
  const where = `${table.name}.${names.join(", ")}`;
  if (!fits) {
    const one = kinds.map((kind) => `t.${kind}`).join(" or ");
    const wanted = size === 4 ? "t.quat()" : size === 1 ? one : `{ ${axes.join(", ")} } of ${one}`;
    refuse(`${where} is a body's ${quantity} in ${dimensions}D, so it must be ${wanted}.`);
  }
  if ([...fields, ...types].some((type) => type.access))
    refuse(`${where} is hidden, but a client sets its bodies from it. Hide the whole table, or use interest.`);
  const cells = types.map((type) => ({
    type,
    index: FIRST_CELL + table.columns.findIndex((one) => one.type === type),
  }));
  return new Channel(quantity, names, cells, size);
}

function compileChannels(table: TableLayout, given: Plain, dimensions: number): Channel[] {
  const { name, type } = table;
  const channels = QUANTITIES.filter((quantity) => given[quantity] !== undefined || type.names.includes(quantity)).map(
    (quantity) => compileChannel(table, quantity, given[quantity] ?? quantity, dimensions),
  );
  if (channels[0]?.quantity !== "position")
    refuse(`${name} has no position. Add ...space.fields() to the table, or name the field in bodies.${name}.fields.`);
  const twice = channels.flatMap(({ names }) => names).find((field, place, all) => all.indexOf(field) !== place);
  if (twice) refuse(`${name}.${twice} is bound twice. Give each quantity and axis a field of its own.`);
  return channels;
}

function compileTable(tables: readonly TableLayout[], name: string, given: unknown, dimensions: number): TablePlan {
  const path = `bodies.${name}`;
  const index = tables.findIndex((table) => table.name === name);
  const choices = tables.slice(1).map((table) => table.name);
  if (index < 1) refuse(`${path} is not one of the state's tables: ${choices.join(", ") || "it has none"}.`);
  const table = tables[index]!;
  const { body, colliders, reshapeOn = [], joints = {}, fields = {} } = objectAt(path, given, BODY_SETTINGS);
  if (!Array.isArray(reshapeOn)) refuse(`${path}.reshapeOn must be a list of field names.`);
  for (const field of reshapeOn) fieldOf(table, field, `${path}.reshapeOn`);
  return {
    name,
    index,
    reshapeOn,
    channels: compileChannels(table, objectAt(`${path}.fields`, fields, QUANTITIES), dimensions),
    body: body === undefined ? body : functionAt(`${path}.body`, body, "({ RigidBodyDesc }) => RigidBodyDesc.fixed()"),
    colliders: functionAt(`${path}.colliders`, colliders, "({ ColliderDesc }) => ColliderDesc.ball(0.5)"),
    joints: Object.entries(objectAt(`${path}.joints`, joints)).map(([field, make]) => {
      if (fieldOf(table, field, `${path}.joints`).kind !== "ref")
        refuse(`${name}.${field} names the other end of a joint, so it must be t.ref().`);
      return [field, functionAt(`${path}.joints.${field}`, make, "({ JointData }) => JointData.rope(2, from, to)")];
    }),
  };
}

/** Whether a value has a finite number on each axis, within the range of Rapier's 32-bit floats. */
export function isVector(value: unknown, dimensions: number): boolean {
  const { x, y, z } = (value ?? {}) as Plain;
  return isFinite32(x) && isFinite32(y) && (dimensions === 2 || isFinite32(z));
}

export function isFinite32(value: unknown): boolean {
  return typeof value === "number" && Number.isFinite(Math.fround(value));
}

export function checkGravity(gravity: unknown, dimensions: number): void {
  if (!isVector(gravity, dimensions))
    refuse(`gravity must be { ${AXES.slice(0, dimensions).join(", ")} }, all finite.`);
}

export function compilePlan(definition: unknown): Plan {
  const given = objectAt("the definition", definition, SETTINGS);
  const { gravity = { x: 0, y: -9.81, z: 0 }, lengthUnit = 1, solverIterations = 4, level } = given;
  const space = given.space as LoadedSpace | undefined;
  if (!space?.instance) refuse('space is missing. Import it from "edgetick/rapier/2d" or "edgetick/rapier/3d".');
  if (typeof gravity !== "function") checkGravity(gravity, space.dimensions);
  if (!isFinite32(lengthUnit) || (lengthUnit as number) <= 0) refuse("lengthUnit must be a number above 0.");
  if (!Number.isInteger(solverIterations) || (solverIterations as number) < 1)
    refuse("solverIterations must be an integer of 1 or more.");
  if (level !== undefined) functionAt("level", level, "({ ColliderDesc }) => ({ floor: ColliderDesc.ball(9) })");
  const layout = compileLayout({ state: objectAt("state", given.state) }, null);
  const tables = Object.entries(objectAt("bodies", given.bodies))
    .map(([name, body]) => compileTable(layout.tables, name, body, space.dimensions))
    .sort((a, b) => a.index - b.index);
  return { space, tables, gravity, lengthUnit, solverIterations, level } as Plan;
}

/** Refuses a game that the engine was not declared for, or that would never step it. */
export function checkFits(declared: Parts, game: Parts & { readonly physics?: unknown; readonly mode?: string }): void {
  const { fingerprint } = compileLayout({ state: declared.state, options: declared.options }, null);
  const options = declared.options && game.options;
  if (fingerprint !== compileLayout({ state: game.state, options }, null).fingerprint)
    refuse("its state or options differ from the game's. Give the same objects to rapier and to defineGame.");
  if (!game.physics && game.mode !== "turns")
    refuse("nothing steps it. Add to the game: physics(world, ctx) { ctx.engine.step(ctx.dt); }");
}
