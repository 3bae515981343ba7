// Checks of an author's settings. Each failure stops the Worker at start-up and names the setting.
import { fail } from "../core/errors.ts";
import { refuseUnknownSettings } from "../core/game/unknown-settings.ts";

export function need(holds: unknown, path: string, problem: string): asserts holds {
  if (!holds) fail("bad_config", `createServer: ${path} ${problem}.`);
}

export function checkKeys(path: string, settings: unknown, keys: readonly string[]): void {
  need(typeof settings === "object" && settings !== null, path, "must be an object");
  refuseUnknownSettings("bad_config", settings, keys, (key) => `createServer: ${path} has no "${key}"`);
}

export function checkNumber(path: string, value: unknown, min: number, max: number): number {
  const range = max === Infinity ? `of at least ${min}` : `from ${min} to ${max}`;
  need(typeof value === "number" && value >= min && value <= max, path, `must be a number ${range}`);
  return value;
}
