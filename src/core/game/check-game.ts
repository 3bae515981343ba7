import { checkFields, need as needAt } from "../schema/check-fields.ts";
import type { Layout, Parts } from "../schema/layout.ts";
import type { BindingHooks } from "./engine.ts";
import { refuseUnknownSettings } from "./unknown-settings.ts";

/** Each player costs about 60 µs a send, so one object cannot feed many more. */
const MAX_SEATS = 256;
const MAX_TICK_RATE = 128;
const KEYS = [
  "name",
  "version",
  "mode",
  "tickRate",
  "sendRate",
  "seats",
  "start",
  "teams",
  "options",
  "state",
  "input",
  "commands",
  "events",
  "timers",
  "control",
  "move",
  "physics",
  "engine",
  "shareInputs",
  "lockstep",
  "profile",
  "calls",
  "signals",
];
const ENGINE_HOOKS = ["create", "save", "restore", "dispose", "reset"];

/** What the checks read of a `Game`. game.ts imports this file, so this cannot import that type. */
interface UncheckedGame {
  readonly name: string;
  readonly version: number;
  readonly mode: string;
  readonly tickRate: number;
  readonly sendRate: number;
  readonly seats: { readonly min: number; readonly max: number };
  readonly start: string;
  readonly teams: readonly string[];
  readonly layout: Layout;
  readonly definition: Parts & { readonly move?: object; readonly engine?: object; readonly shareInputs?: boolean };
}

function checkEngine(name: string, engine: object): void {
  const path = `${name}: engine`;
  const hooks = engine as Partial<Record<string, unknown>> | null;
  needAt(typeof hooks?.create === "function", path, "needs a create function");
  for (const key of ENGINE_HOOKS) {
    const isSynchronous = typeof hooks[key] === "function" && hooks[key].constructor.name !== "AsyncFunction";
    needAt(hooks[key] === undefined || isSynchronous, `${path}.${key}`, "must be a function that is not async");
  }
  needAt(!hooks.save === !hooks.restore, path, "needs both save and restore, or neither");
}

/** Refuses a game whose definition has a fault, and says where it is. */
export function checkGame(game: UncheckedGame): void {
  const { name, version, mode, tickRate, sendRate, seats, start, teams, layout, definition } = game;
  const need = (holds: unknown, what: string): void => needAt(holds, `${name}:`, what);
  const whole = (what: string, value: number, min: number, max: number): void =>
    need(Number.isInteger(value) && value >= min && value <= max, `${what} must be an integer from ${min} to ${max}`);

  need(typeof name === "string" && /^[\w-]{1,64}$/.test(name), "name must be 1 to 64 letters, digits, - or _");
  need(["realtime", "lockstep", "turns"].includes(mode), 'mode must be "realtime", "lockstep" or "turns"');
  need(start === "auto" || start === "host", 'start must be "auto" or "host"');
  whole("version", version, 0, 2 ** 31);
  whole("tickRate", tickRate, 1, MAX_TICK_RATE);
  whole("sendRate", sendRate, 1, tickRate);
  whole("seats.max", seats?.max, 1, MAX_SEATS);
  whole("seats.min", seats.min, 1, seats.max);
  need(Array.isArray(teams) && new Set(teams).size === teams.length, "teams must be a list of different names");
  need(!("topology" in definition), "topology belongs in defineRules, not in defineGame");
  refuseUnknownSettings("bad_definition", definition, KEYS, (key) => `${name}: "${key}" is not part of a game`);
  for (const key in definition)
    need(
      key === "control" || key === "physics" || typeof definition[key as keyof typeof definition] !== "function",
      `${key} must be an object, not a function`,
    );

  need(typeof (definition.shareInputs ?? false) === "boolean", "shareInputs must be true or false");
  if (definition.engine !== undefined) checkEngine(name, definition.engine);
  checkFields(name, definition);
  (definition.engine as BindingHooks | undefined)?.check?.(definition);
  for (const key in definition.move)
    need(
      layout.tables.find((table) => table.name === key),
      `move.${key} names no table. Only a t.table moves, even for one ball`,
    );
}
