import { fail } from "../errors.ts";
import type { BackendLayout } from "../schema/backend-layout.ts";
import { need } from "../schema/check-fields.ts";
import { checkGame } from "./check-game.ts";
import type { Game, Hook } from "./game.ts";
import { checkGrid, isGrid } from "./grid.ts";
import { POLICY_VALUES, type Policy } from "./policy.ts";
import type { Hooks } from "./rules.ts";
import { refuseUnknownSettings } from "./unknown-settings.ts";

const FUNCTIONS = ["setup", "start", "join", "leave", "step", "bot", "migrate", "finish"] as const;
const OTHERS = [
  "secret",
  "commands",
  "timers",
  "answers",
  "signals",
  "interest",
  "bots",
  "graceSeconds",
  "policy",
  "maxRewindMs",
  "endless",
  "topology",
];
const MAX_REWIND_MS = 1000;
const MAX_STRICT_MS = 5000;

function checkHook(hook: unknown, path: string): void {
  need(typeof hook === "function", path, "must be a function");
  need(
    hook.constructor.name !== "AsyncFunction",
    path,
    "is async. Hooks must be synchronous: do I/O in the backend, with ctx.call",
  );
}

export function checkKeys(path: string, settings: unknown, known: readonly string[]): void {
  need(settings && typeof settings === "object", path, `must be an object, with ${known.join(", ")}`);
  refuseUnknownSettings("bad_definition", settings, known, (key) => `${path}.${key} is not a setting`);
}

function checkHandlers(
  path: string,
  handlers: Readonly<Record<string, Hook>> = {},
  declared: readonly { name: string }[],
): void {
  need(handlers && typeof handlers === "object", path, "must be an object, with a function under each name");
  for (const [name, hook] of Object.entries(handlers)) {
    need(
      declared.find((entry) => entry.name === name),
      `${path}.${name}`,
      "has a rule, but the game does not declare it",
    );
    checkHook(hook, `${path}.${name}`);
  }
}

function checkInterest({ name, layout }: Game, interest: object): void {
  need(
    interest && typeof interest === "object",
    `${name}: interest`,
    "must be grid({ cellSize, around }), or an object with a function under each table's name",
  );
  if (!isGrid(interest))
    return checkHandlers(`${name}: interest`, interest as Record<string, Hook>, layout.tables.slice(1));
  checkKeys(`${name}: interest`, interest, ["cellSize", "around", "axes", "bounds", "spectators"]);
  checkHandlers(`${name}: interest.bounds`, interest.bounds as Record<string, Hook>, layout.tables.slice(1));
  checkGrid(`${name}: interest`, interest, layout.tables.slice(1));
}

function checkPolicy(path: string, policy: Policy = {}): void {
  checkKeys(path, policy, Object.keys(POLICY_VALUES));
  for (const [name, values] of Object.entries<readonly unknown[]>(POLICY_VALUES)) {
    const given = policy[name as keyof Policy];
    const choices = values.map((value) => JSON.stringify(value)).join(", ");
    need(given === undefined || values.includes(given), `${path}.${name}`, `must be one of ${choices}`);
  }
}

function checkMode({ name, mode, layout, control, move, lockstep, definition }: Game, hooks: Hooks): void {
  const refuse = (what: string, why: string): never =>
    fail("bad_definition", `${name}: ${mode} mode cannot have ${what}: ${why}.`);
  if (mode === "turns") {
    const why = "nothing ticks between moves. Use commands and timers";
    if (control || move.some(Boolean)) refuse(control ? "control" : "move", why);
    if (definition.physics) refuse("physics", why);
    if (definition.shareInputs) refuse("shareInputs", why);
    if (layout.input.names.length + layout.presses.length > 0) refuse("input", why);
  }
  need(
    !(definition.shareInputs && hooks.interest),
    `${name}: shareInputs`,
    "cannot stand beside interest: it would tell each player what those whom they cannot see are doing",
  );
  if (mode !== "lockstep") return;
  const why = "every client runs the whole simulation, so nothing can be hidden. Use realtime mode";
  if (hooks.interest) refuse("interest", why);
  if ("secret" in hooks) refuse("secret", why);
  for (const table of layout.tables) {
    const hidden = table.columns.find((column) => column.type.access);
    if (table.access) refuse(`the hidden table ${table.name}`, why);
    if (hidden) refuse(`the hidden field ${[table.name, ...hidden.parents, hidden.name].join(".")}`, why);
  }
  const { strictMs = 0 } = lockstep;
  need(strictMs >= 0 && strictMs <= MAX_STRICT_MS, `${name}: lockstep.strictMs`, `must be from 0 to ${MAX_STRICT_MS}`);
}

/** Refuses, at start-up, rules that do not fit their game or its mode. */
export function checkRules(game: Game, hooks: Hooks): void {
  need(game?.layout, "defineRules", "needs the result of defineGame as its first argument");
  // A bundler may have left this check out of `defineGame`.
  checkGame(game);
  const at = (path: string): string => `${game.name}: ${path}`;
  need(!("iceServers" in Object(hooks)), at("iceServers"), "belongs in createServer, not in defineRules");
  refuseUnknownSettings(
    "bad_definition",
    hooks,
    [...FUNCTIONS, ...OTHERS],
    (key) => `${at(key)} is not part of the rules object`,
  );
  for (const name of FUNCTIONS) if (hooks[name] !== undefined) checkHook(hooks[name], at(name));
  if (game.control) checkHook(game.control, at("control"));
  if (game.definition.physics !== undefined) checkHook(game.definition.physics, at("physics"));
  game.move.forEach((hook, index) => hook && checkHook(hook, at(`move.${game.layout.tables[index]!.name}`)));
  checkHandlers(at("commands"), hooks.commands, game.layout.commands.slice(0, -1));
  checkHandlers(at("timers"), hooks.timers, game.layout.timers);
  for (const interest of [hooks.interest ?? []].flat()) checkInterest(game, interest);

  const { graceSeconds = 0, maxRewindMs = 0, bots = {} } = hooks;
  checkKeys(at("seats"), game.seats, ["min", "max", "dropIn", "start"]);
  checkKeys(at("lockstep"), game.lockstep, ["strictMs", "rollback"]);
  checkKeys(at("bots"), bots, ["fillTo", "afterSeconds", "takeOver"]);
  const { fillTo = 0, afterSeconds = 0 } = bots;
  need(graceSeconds >= 0, at("graceSeconds"), "must be 0 or more");
  need(maxRewindMs >= 0 && maxRewindMs <= MAX_REWIND_MS, at("maxRewindMs"), `must be from 0 to ${MAX_REWIND_MS}`);
  need(typeof (hooks.endless ?? false) === "boolean", at("endless"), "must be true or false");
  need(!hooks.bots || hooks.bot, at("bots"), "needs a bot rule");
  need(
    Number.isInteger(fillTo) && fillTo >= 0 && fillTo <= game.seats.max,
    at("bots.fillTo"),
    "must be from 0 to seats.max",
  );
  need(afterSeconds >= 0, at("bots.afterSeconds"), "must be 0 or more");
  checkPolicy(at("policy"), hooks.policy);
  checkMode(game, hooks);
}

/** Refuses rules that do not fit what the game declares for its backend. */
export function checkBackendRules(
  { name, mode }: Game,
  hooks: Hooks,
  { profile, calls, signals }: BackendLayout,
): void {
  const answered = calls.filter(({ answer }) => answer);
  checkHandlers(`${name}: answers`, hooks.answers, answered);
  checkHandlers(`${name}: signals`, hooks.signals, signals);
  for (const [part, declared] of Object.entries({ answers: answered, signals })) {
    for (const message of declared) {
      const hasRule = Object.hasOwn(hooks[part as "answers" | "signals"] ?? {}, message.name);
      need(hasRule, `${name}: ${part}.${message.name}`, "is missing from the rules, so nothing would hear it");
    }
  }
  const trusted =
    profile.names.length > 0 ? "a profile" : answered[0] ? "a call with an answer" : signals[0] && "signals";
  need(
    mode !== "lockstep" || !trusted,
    `${name}:`,
    `lockstep mode cannot have ${trusted}: every client runs the rules, and would have to be sent that. Use realtime mode`,
  );
}
