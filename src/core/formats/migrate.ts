// Opens a stored state under a definition that has changed.
import type { Packed } from "../codec/field-type.ts";
import { fail } from "../errors.ts";
import type { OldMatch, Rules } from "../game/rules.ts";
import { type MismatchHandler, isPlain, migrateValue, ownField } from "../schema/fit.ts";
import { type TableLayout, tableOf } from "../schema/layout.ts";
import { type Plain, unpack } from "../schema/pack.ts";
import { Simulation } from "../simulation/simulation.ts";
import { type State, type Timer, clockRate, stateDifference } from "../simulation/state.ts";
import { fill, identityOf, writableCell } from "../world/entity.ts";
import { FIRST_CELL, ID, OWNER_CELL, type Row } from "../world/frame.ts";
import { loadType, sameData, storeDefinition } from "./definition.ts";
import type { Segment } from "./segment.ts";
import type { StoredType } from "./stored-segment.ts";

function migrateRow(table: TableLayout, old: Row, plain: Plain, onMismatch: MismatchHandler): Row {
  const row: (Packed | undefined)[] = [old[ID], old[OWNER_CELL]];
  table.columns.forEach(({ parents, name, type }, index) => {
    const path = [table.name, ...parents, name].filter(Boolean).join(".");
    let value: unknown = plain;
    for (const key of [...parents, name]) {
      if (value !== undefined && !isPlain(value)) onMismatch(path, "what held it was not an object");
      value = isPlain(value) ? ownField(value, key) : undefined;
    }
    row[FIRST_CELL + index] = migrateValue(type, value, path, onMismatch);
  });
  return row as unknown as Row;
}

function plainRows(name: string, type: StoredType, rows: readonly Row[]): Plain[] {
  const table = tableOf(name, loadType(type));
  return rows.map((row) => fill(table, row, row[ID] ? identityOf(row) : {}, writableCell));
}

/**
 * Migrates the clock, timers and sealed rounds.
 * They are matched by name, and a timer keeps the time that it had left.
 */
function migrateSchedule(rules: Rules, { definition, state }: Segment, onMismatch: MismatchHandler): Partial<State> {
  const { layout } = rules.game;
  const scale = clockRate(rules) / (definition.mode === "turns" ? 1000 : definition.tickRate);
  const clock = Math.round(state.clock * scale);
  const timers = state.timers.flatMap(([due, oldIndex, payload]): Timer[] => {
    const [name, stored] = definition.timers[oldIndex]!;
    const index = layout.timers.findIndex((timer) => timer.name === name);
    if (index < 0) return [];
    return [
      [
        Math.round(due * scale),
        index,
        migrateValue(layout.timers[index]!.type, unpack(loadType(stored), payload), `timers.${name}`, onMismatch),
      ],
    ];
  });
  // An open round starts again, because its hashes were made from the command's old encoding.
  let { roundCount } = state;
  const rounds = state.rounds.flatMap((round) => {
    const command = layout.commands.findIndex(({ name, kit }) => kit && name === definition.commands[round.command]);
    const span = Math.ceil(round.span * scale);
    const fresh = { round: ++roundCount, command, span, due: clock + span, revealing: false, commits: [], reveals: [] };
    return command < 0 ? [] : [{ ...round, ...fresh }];
  });
  return { clock, timers, rounds, roundCount };
}

/** Whether today's engine takes the stored bytes. If not, a new one is made, which has only the fields to go by. */
function restoresEngine({ rules, state, options }: Simulation): boolean {
  const hooks = rules.game.definition.engine;
  if (hooks?.isRemadeByDeploy) return false;
  try {
    const engine = hooks?.restore?.(state.engine!.bytes, { options });
    if (engine !== undefined) hooks!.dispose?.(engine);
    return engine !== undefined;
  } catch {
    return false;
  }
}

/**
 * Throws `"cannot_open"` rather than lose a value, unless `migrate` is there to deal with it.
 * An ended match never runs again, so it opens whatever has changed. `idleMs` is the time of play since the last turn.
 */
export function openChanged(rules: Rules, segment: Segment, idleMs: number): Simulation {
  const { definition, state } = segment;
  const { game, hooks } = rules;
  const refuse = (reason: string): never =>
    fail(
      "cannot_open",
      `Version ${game.version} of ${game.name} cannot open this match of version ${definition.version}: ${reason}`,
    );
  const current = storeDefinition(rules);
  const reshaped = !sameData(
    [definition.version, definition.tables, definition.secret],
    [game.version, current.tables, current.secret],
  );
  const migrates = reshaped && hooks.migrate !== undefined && !segment.result;
  let firstMismatch: string | undefined;
  const onMismatch: MismatchHandler = (path, problem) => {
    firstMismatch ??= `${path}: ${problem}`;
    if (!migrates && !segment.result) refuse(`${path}: ${problem}. Add a migrate rule.`);
  };
  if (definition.game !== game.name) refuse(`it is a match of ${definition.game}.`);
  for (const { team } of segment.result ? [] : state.roster) {
    if (team === null && game.teams.length > 0) refuse("its players have no teams, and the game now has them.");
    if (team !== null && !game.teams.includes(team)) refuse(`a player's team, ${team}, is not one of the game's.`);
  }

  const oldTables = new Map(
    definition.tables.map(([name, type], index) => [
      name,
      { rows: state.frame[index]!, plain: plainRows(name, type, state.frame[index]!) },
    ]),
  );
  const secret = plainRows("secret", definition.secret, [state.secret])[0]!;
  for (const name of game.layout.tables[0]!.type.names)
    if (oldTables.get(name)?.rows.length) onMismatch(name, "it was a table, and is no longer one");
  const frame = game.layout.tables.map((table) => {
    if (Object.hasOwn(oldTables.get("")!.plain[0]!, table.name))
      onMismatch(table.name, "it was not a table, and now is one");
    const { rows = [], plain = [] } = oldTables.get(table.name) ?? {};
    return rows.map((row, place) => migrateRow(table, row, plain[place]!, onMismatch));
  });
  const options = migrateValue(
    game.layout.options,
    unpack(loadType(definition.options), segment.constants.options),
    "options",
    onMismatch,
  );
  const carried = {
    frame,
    secret: migrateRow(rules.secret, state.secret, secret, onMismatch),
    inputs: [],
    ...migrateSchedule(rules, segment, onMismatch),
  };
  const simulation = new Simulation(rules, { ...segment.constants, options }, { ...state, ...carried });
  if (state.engine && !restoresEngine(simulation)) simulation.load({ ...simulation.state, engine: undefined });
  if (!migrates) return simulation;

  const world: Plain = {};
  for (const [name, { plain }] of oldTables) Object.assign(world, name ? { [name]: plain } : plain[0]);
  let wasRead = false;
  const old: OldMatch = {
    version: definition.version,
    get world() {
      wasRead = true;
      return world;
    },
    get secret() {
      wasRead = true;
      return secret;
    },
  };
  const before = simulation.state;
  try {
    simulation.migrate(old, definition.mode === "turns" && game.mode === "turns" ? idleMs : 0);
  } catch (error) {
    refuse((error as Error).message);
  }
  // Refuse if `migrate` neither read nor changed anything: it was probably written for an earlier deploy, and
  // the values that did not fit would be lost.
  if (firstMismatch && !wasRead && stateDifference(rules, before, simulation.state) === null)
    refuse(`${firstMismatch}, and migrate did nothing. Set it there, from old.world.`);
  return simulation;
}
