import { fail } from "../core/errors.ts";
import type { Plain } from "../core/schema/pack.ts";

export function refuse(problem: string): never {
  return fail("bad_definition", `rapier: ${problem}`);
}

export function objectAt(path: string, value: unknown, known?: readonly string[]): Plain {
  if (!value || typeof value !== "object" || Array.isArray(value)) refuse(`${path} must be an object.`);
  const unknown = known && Object.keys(value).find((key) => !known.includes(key));
  if (unknown) refuse(`${path} has no setting "${unknown}". It has ${known.join(", ")}.`);
  return value as Plain;
}
