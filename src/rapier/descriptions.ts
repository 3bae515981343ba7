// Checks what a declaration's functions return. Rapier would panic on most of these faults, with no word of the cause.
import type { Api, ColliderDesc } from "./native.ts";
import { refuse } from "./declaration-errors.ts";
import { isFinite32 } from "./plan.ts";

const SIZES = ["radius", "halfHeight", "borderRadius", "halfExtents", "density", "mass"];

/** The path of the first number that is missing, not finite, or a negative size. */
function findBadNumber(value: unknown, isSize: boolean): string | null {
  if (typeof value === "number" || (isSize && typeof value !== "object"))
    return isFinite32(value) && !(isSize && (value as number) < 0) ? null : ` is ${value as number}`;
  if (!value || typeof value !== "object") return null;
  if (value instanceof Float32Array) return value.every(Number.isFinite) ? null : " has a number that is not finite";
  if (ArrayBuffer.isView(value)) return null;
  for (const [key, part] of Object.entries(value)) {
    const found = key === "userData" ? null : findBadNumber(part, isSize || SIZES.includes(key));
    if (found) return `.${key}${found}`;
  }
  return null;
}

export function checkDescription<Name extends "ColliderDesc" | "RigidBodyDesc" | "JointData">(
  api: Api,
  name: Name,
  value: unknown,
  path: string,
): Api[Name]["prototype"] {
  if (!Object.prototype.isPrototypeOf.call(api[name].prototype, value as object)) {
    const what = value && typeof value === "object" ? "something else" : String(value);
    refuse(`${path} must give a ${name}, made with the module that it is passed, and gave ${what}.`);
  }
  // A joint may have no limit.
  const fault = findBadNumber({ ...(value as object), limits: null }, false);
  if (fault) refuse(`${path} gave a ${name} whose ${fault.slice(1)}.`);
  return value as Api[Name]["prototype"];
}

/** Checks one collider or a list, and has each report its contacts. */
export function colliderDescriptions(api: Api, given: unknown, path: string): ColliderDesc[] {
  return [given].flat().map((value) => {
    const description = checkDescription(api, "ColliderDesc", value, path);
    description.activeEvents |= api.ActiveEvents.COLLISION_EVENTS;
    // By default Rapier pairs a kinematic body with dynamic ones alone, so a character would miss every sensor.
    if (description.isSensor)
      description.activeCollisionTypes |=
        api.ActiveCollisionTypes.KINEMATIC_FIXED | api.ActiveCollisionTypes.KINEMATIC_KINEMATIC;
    return description;
  });
}
