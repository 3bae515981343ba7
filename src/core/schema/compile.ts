import {
  ANGLE_STEPS,
  EVERYONE,
  type FieldType,
  MAX_COUNTED,
  MAX_KEY_CODE_POINTS,
  MAX_SEAT_NUMBER,
  type Packed,
  isList,
} from "../codec/field-type.ts";
import { STRICT, pack } from "./pack.ts";
import type { Spec } from "./spec.ts";
import { Builder, t } from "./t.ts";

export function specOf(field: unknown): Spec {
  return field instanceof Builder ? field.spec : { kind: "struct", inner: field };
}

/**
 * Works out a field's range in steps. `checkField` finds its faults, and may run later, so a bad field compiles to
 * nonsense and does not throw. Inside a list, a map or an optional, `blends` says whether one of those has `.blend()`.
 */
export function compileField(field: unknown, blends?: boolean): FieldType {
  const spec = specOf(field);
  const { kind, inner, min = NaN, max = NaN, access = EVERYONE } = spec;
  let { step = 1, names = [] } = spec;
  let [low, high, divisor] = [0, 0, 1];
  let children: FieldType[] = [];
  let initial: Packed = 0;
  const itemsBlend = spec.blend ?? blends ?? false;

  if (kind === "int" || kind === "fixed") {
    if (Number.isInteger(1 / step)) [step, divisor] = [1, 1 / step];
    // Three steps of 0.3 are then 9 / 10, where 3 * 0.3 would not be 0.9.
    for (let tens = 10; step % 1 && tens <= 1e9; tens *= 10)
      if (Math.round(step * tens) / tens === step) [step, divisor] = [Math.round(step * tens), tens];
    // The margin keeps a limit such as 0.3 on its step of 0.1, despite rounding.
    const margin = kind === "int" ? 0 : 1e-6;
    low = Math.ceil((min * divisor) / step - margin) + 0;
    high = Math.floor((max * divisor) / step + margin);
    initial = Math.min(high, Math.max(low, 0));
  } else if (kind === "angle") [low, high, step] = [-ANGLE_STEPS / 2, ANGLE_STEPS / 2 - 1, (2 * Math.PI) / ANGLE_STEPS];
  else if (kind === "seat") high = MAX_SEAT_NUMBER;
  else if (kind === "ref") high = MAX_COUNTED;
  else if (kind === "bool") high = 1;
  else if (kind === "enum") high = names?.length - 1;
  else if (kind === "optional") [children, initial] = [[compileField(inner, itemsBlend)], null];
  else if (kind === "string" || isList(kind)) {
    const key = t.string(MAX_KEY_CODE_POINTS);
    if (kind !== "string") children = [compileField(kind === "map" ? { key, value: inner } : inner, itemsBlend)];
    [high, initial] = [max, kind === "string" ? "" : []];
  } else if (kind !== "float") {
    const shape = inner as Record<string, unknown>;
    names = typeof shape === "object" ? Object.keys(shape ?? {}) : [];
    children = names.map((name) => compileField(shape[name], kind === "stick" ? false : blends));
    initial = children.map((child) => child.initial);
  }

  const counted = typeof initial === "number" && kind !== "float" && -low <= MAX_COUNTED && high <= MAX_COUNTED;
  const omissible = kind === "optional" || spec.default !== undefined;
  const isSmooth = /fixed|float|angle|quat/.test(kind) ? (blends ?? true) : children.some((child) => child.isSmooth);
  const type = { kind, low, high, step, divisor, counted, isSmooth, names, children, initial, omissible, access };
  try {
    if (spec.default !== undefined) type.initial = pack(type, spec.default, STRICT);
  } catch {
    // `checkField` reports a default that does not fit, with its path.
  }
  return type;
}
