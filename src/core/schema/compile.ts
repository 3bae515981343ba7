import { ANGLE_STEPS, EVERYONE, type FieldType, MAX_COUNTED, type Packed, STICK_STEPS } from "../codec/field-type.ts";
import { fail } from "../errors.ts";
import { STRICT, packAt } from "./pack.ts";
import type { Spec } from "./spec.ts";
import { Builder } from "./t.ts";

/** Far above any real list or text, and low enough that a length cannot exhaust memory alone. */
const MAX_LENGTH = 2 ** 24;
const MAX_KEY_CODE_POINTS = 1024;
const MAX_SEAT_NUMBER = 255;

export function need(holds: unknown, path: string, problem: string): asserts holds {
  if (!holds) fail("bad_definition", `${path} ${problem}.`);
}

export function specOf(field: unknown): Spec {
  return field instanceof Builder ? field.spec : { kind: "struct", inner: field };
}

/** Checks a field and works out its range in steps. `mayHide` is true where an entity's owner applies. */
export function compileField(field: unknown, path: string, mayHide = false): FieldType {
  const spec = specOf(field);
  const { kind, inner, min = Number.NaN, max = Number.NaN, access = EVERYONE } = spec;
  let { step = 1, names = [] } = spec;
  let [low, high, divisor] = [0, 0, 1];
  let children: FieldType[] = [];
  let initial: Packed = 0;
  need(mayHide || !access, path, "cannot be hidden: hide a table, or a whole field of one. Rules also have `secret`");
  need(kind !== "table", path, "is a table, which must be at the top level of state");
  need(kind !== "press", path, "is a press, which must be at the top level of input");

  if (kind === "int" || kind === "fixed") {
    need(min <= max, path, "needs numbers min <= max");
    need(kind === "int" || (1 / spec.step! > 0 && step > 0), path, "needs a step above 0");
    if (Number.isInteger(1 / step)) [step, divisor] = [1, 1 / step];
    // Three steps of 0.3 are then 9 / 10, where 3 * 0.3 would not be 0.9.
    for (let tens = 10; step % 1 && tens <= 1e9; tens *= 10)
      if (Math.round(step * tens) / tens === step) [step, divisor] = [Math.round(step * tens), tens];
    // The margin keeps a limit such as 0.3 on its step of 0.1, despite rounding.
    const margin = kind === "int" ? 0 : 1e-6;
    low = Math.ceil((min * divisor) / step - margin) + 0;
    high = Math.floor((max * divisor) / step + margin);
    need(kind === "fixed" || (low === min && high === max), path, "needs integer limits");
    need(Number.isSafeInteger(low) && Number.isSafeInteger(high) && low <= high, path, "needs from 1 to 2^53 steps");
    initial = Math.min(high, Math.max(low, 0));
  } else if (kind === "angle") [low, high, step] = [-ANGLE_STEPS / 2, ANGLE_STEPS / 2 - 1, (2 * Math.PI) / ANGLE_STEPS];
  else if (kind === "seat") high = MAX_SEAT_NUMBER;
  else if (kind === "ref") high = MAX_COUNTED;
  else if (kind === "bool") high = 1;
  else if (kind === "enum") {
    need(Array.isArray(names) && names.every((name) => typeof name === "string"), path, "needs a list of strings");
    need(names.length > 0 && new Set(names).size === names.length, path, "needs one or more different values");
    high = names.length - 1;
  } else if (kind === "optional") [children, initial] = [[compileField(inner, path)], null];
  else if (kind === "string" || kind === "list" || kind === "map") {
    need(Number.isInteger(max) && max >= 0 && max <= MAX_LENGTH, path, `needs a greatest length, up to ${MAX_LENGTH}`);
    const key = new Builder({ kind: "string", max: MAX_KEY_CODE_POINTS });
    if (kind !== "string") children = [compileField(kind === "map" ? { key, value: inner } : inner, `${path}[]`)];
    [high, initial] = [max, kind === "string" ? "" : []];
  } else if (kind !== "float") {
    const axis = new Builder({ kind: "fixed", min: -1, max: 1, step: 1 / STICK_STEPS });
    const shape = (kind === "stick" ? { x: axis, y: axis } : inner) as Record<string, unknown>;
    need(
      shape && typeof shape === "object" && !Array.isArray(shape),
      path,
      "is not a field. Use one of t, as in t.int(0, 9)",
    );
    names = Object.keys(shape);
    need(!names.includes("__proto__"), `${path}.__proto__`, "is a reserved name");
    children = names.map((name) => compileField(shape[name], `${path}.${name}`, mayHide));
    initial = children.map((child) => child.initial);
  }

  const counted = typeof initial === "number" && kind !== "float" && -low <= MAX_COUNTED && high <= MAX_COUNTED;
  const omissible = kind === "optional" || spec.default !== undefined;
  const type = { kind, low, high, step, divisor, counted, names, children, initial, omissible, access };
  if (spec.default !== undefined)
    type.initial = packAt(type, spec.default, STRICT, `${path}'s default`, "bad_definition");
  return type;
}
