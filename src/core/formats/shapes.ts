// Small tests of a decoded value's shape, which combine into tests of larger ones.
export type Check = (value: unknown) => boolean;

export const anything: Check = (value) => value !== undefined;
export const text: Check = (value) => typeof value === "string";
export const flag: Check = (value) => typeof value === "boolean";
export const integer: Check = (value) => Number.isSafeInteger(value);
export const count: Check = /* @__PURE__ */ between(0, Number.MAX_SAFE_INTEGER);

export function between(low: number, high: number): Check {
  return (value) => integer(value) && (value as number) >= low && (value as number) <= high;
}

export function textOf(maxLength: number): Check {
  return (value) => typeof value === "string" && value.length <= maxLength;
}

export function optional(check: Check): Check {
  return (value) => value === null || value === undefined || check(value);
}

/** It is absent or whole, and never null. */
export function part(check: Check): Check {
  return (value) => value === undefined || check(value);
}

export function listOf(check: Check, maxLength = Infinity): Check {
  return (value) => Array.isArray(value) && value.length <= maxLength && value.every((item) => check(item));
}

export function tupleOf(...checks: Check[]): Check {
  return (value) =>
    Array.isArray(value) && value.length === checks.length && checks.every((check, at) => check(value[at]));
}

export function objectOf(checks: Readonly<Record<string, Check>>): Check {
  const entries = Object.entries(checks);
  return (value) => !!value && entries.every(([key, check]) => check((value as Record<string, unknown>)[key]));
}
