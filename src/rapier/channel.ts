// Carries one quantity of a body, such as its position, between Rapier and an entity's fields.
import type { FieldType, Packed } from "../core/codec/field-type.ts";
import type { Plain } from "../core/schema/pack.ts";
import type { MutableRow } from "../core/world/frame.ts";
import type { RigidBody, Rotation } from "./native.ts";
import { packScalar, roundQuat } from "./rounding.ts";

export const QUANTITIES = ["position", "rotation", "velocity", "angularVelocity"] as const;
export type Quantity = (typeof QUANTITIES)[number];
export const AXES = ["x", "y", "z", "w"] as const;

/** A picture holds what a body's fields were last known to be: four numbers for each quantity, some of them unused. */
export const PICTURE_LENGTH = 16;

/** Any quantity. A single number is in `x`. */
type Parts = Rotation;
const fromFields: Parts = { x: 0, y: 0, z: 0, w: 0 };
const fromBody: Parts = { x: 0, y: 0, z: 0, w: 0 };

/** What `read` last rounded a body's numbers to, as a row holds them. */
const packed: Packed[] = [0, 0, 0];

/** A number's field, and its place in a row. A quaternion is one cell. */
export interface Cell {
  readonly type: FieldType;
  readonly index: number;
}

function round({ type }: Cell, value: number, axis: number): number {
  const steps = packScalar(type, value);
  packed[axis] = steps;
  return (steps * type.step) / type.divisor;
}

export class Channel {
  readonly quantity: Quantity;
  /** One field, or one for each axis. */
  readonly names: readonly string[];
  readonly #cells: readonly Cell[];
  readonly #size: number;
  readonly #offset: number;
  /** Whether one field holds all the numbers, as an object. */
  readonly #isNested: boolean;

  constructor(quantity: Quantity, names: readonly string[], cells: readonly Cell[], size: number) {
    this.quantity = quantity;
    this.names = names;
    this.#cells = cells;
    this.#size = size;
    this.#offset = 4 * QUANTITIES.indexOf(quantity);
    this.#isNested = names.length < size;
  }

  /** Whether the fields differ from the picture, which means that something other than the engine wrote them. */
  isWritten(entity: Plain, picture: Float64Array): boolean {
    return this.#differs(this.#readFields(entity), picture);
  }

  isZero(entity: Plain): boolean {
    const { x, y, z } = this.#readFields(entity);
    return x === 0 && y === 0 && z === 0;
  }

  /**
   * Sets the body from the fields, or returns false if they are not valid. Unless `how` is "whole", an axis that was
   * not written keeps the engine's exact value. "sweep" moves a kinematic body during the next step.
   */
  toBody(entity: Plain, picture: Float64Array, body: RigidBody, how: "whole" | "written" | "sweep"): boolean {
    const value = this.#readFields(entity);
    const { x, y, z, w } = value;
    if (typeof (x + y + z + w) !== "number" || !Number.isFinite(Math.fround(x + y + z + w))) return false;
    const at = this.#offset;
    if (this.#size === 4) {
      const length = Math.sqrt(x * x + y * y + z * z + w * w);
      for (const axis of AXES) value[axis] = length > 0 ? value[axis] / length : Number(axis === "w");
    } else if (how === "written") {
      const exact = this.#readBody(body);
      if (x === picture[at]) value.x = exact.x;
      if (y === picture[at + 1]) value.y = exact.y;
      if (z === picture[at + 2]) value.z = exact.z;
    }
    [picture[at], picture[at + 1], picture[at + 2], picture[at + 3]] = [x, y, z, w];
    this.#writeBody(body, this.#size === 1 ? (value.x as never) : value, how === "sweep");
    return true;
  }

  /** Whether the fields are within `margin` of the picture on each axis. */
  isNear(entity: Plain, picture: Float64Array, margin: number): boolean {
    const value = this.#readFields(entity);
    return AXES.every((axis, index) => Math.abs(value[axis] - picture[this.#offset + index]!) <= margin);
  }

  /** Takes the fields as the picture, and leaves the body as it is. */
  adopt(entity: Plain, picture: Float64Array): void {
    this.#paint(this.#readFields(entity), picture);
  }

  /** Rounds the body's numbers into the picture. If that "changed" it, call `toEntity` or `toRow` next. */
  read(body: RigidBody, picture: Float64Array): "same" | "changed" | "invalid" {
    const value = this.#readBody(body);
    const cells = this.#cells;
    const size = this.#size;
    if (!Number.isFinite(value.x + value.y + value.z + value.w)) return "invalid";
    if (size === 4) {
      if (!(packed[0] = roundQuat(value))) return "invalid";
    } else {
      value.x = round(cells[0]!, value.x, 0);
      if (size > 1) value.y = round(cells[1]!, value.y, 1);
      if (size > 2) value.z = round(cells[2]!, value.z, 2);
    }
    if (!this.#differs(value, picture)) return "same";
    this.#paint(value, picture);
    return "changed";
  }

  toEntity(entity: Plain): void {
    const { x, y, z, w } = fromBody;
    const { names } = this;
    const size = this.#size;
    // A new object, since the old one may be a constant of the author's that was given to `spawn`.
    if (this.#isNested) entity[names[0]!] = size === 2 ? { x, y } : size === 3 ? { x, y, z } : { x, y, z, w };
    else for (let axis = 0; axis < size; axis++) entity[names[axis]!] = fromBody[AXES[axis]!];
  }

  toRow(row: MutableRow): void {
    const cells = this.#cells;
    for (let axis = 0; axis < cells.length; axis++) row[cells[axis]!.index] = packed[axis];
  }

  #paint({ x, y, z, w }: Parts, picture: Float64Array): void {
    const at = this.#offset;
    picture[at] = x;
    picture[at + 1] = y;
    picture[at + 2] = z;
    picture[at + 3] = w;
  }

  #differs({ x, y, z, w }: Parts, picture: Float64Array): boolean {
    const at = this.#offset;
    return x !== picture[at] || y !== picture[at + 1] || z !== picture[at + 2] || w !== picture[at + 3];
  }

  #readFields(entity: Plain): Parts {
    const { names } = this;
    const size = this.#size;
    const first = entity[names[0]!];
    if (this.#isNested) {
      const value = first as Parts | null;
      fromFields.x = value?.x ?? NaN;
      fromFields.y = value?.y ?? NaN;
      fromFields.z = size > 2 ? (value?.z ?? NaN) : 0;
      fromFields.w = size > 3 ? (value?.w ?? NaN) : 0;
    } else {
      fromFields.x = first as number;
      fromFields.y = size > 1 ? (entity[names[1]!] as number) : 0;
      fromFields.z = size > 2 ? (entity[names[2]!] as number) : 0;
      fromFields.w = 0;
    }
    return fromFields;
  }

  #readBody(body: RigidBody): Parts {
    const { quantity } = this;
    fromBody.y = fromBody.z = fromBody.w = 0;
    let value: unknown;
    if (quantity === "position") value = body.translation(fromBody);
    else if (quantity === "velocity") value = body.linvel(fromBody);
    else value = quantity === "rotation" ? body.rotation(fromBody) : body.angvel(fromBody);
    if (typeof value === "number") fromBody.x = value;
    return fromBody;
  }

  #writeBody(body: RigidBody, value: Parts, isSwept: boolean): void {
    switch (this.quantity) {
      case "position":
        return isSwept ? body.setNextKinematicTranslation(value) : body.setTranslation(value, true);
      case "rotation":
        return isSwept ? body.setNextKinematicRotation(value) : body.setRotation(value, true);
      case "velocity":
        return body.setLinvel(value, true);
      case "angularVelocity":
        return body.setAngvel(value, true);
    }
  }
}
