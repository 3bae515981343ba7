// Converts a game's definition to its stored form, with which a later definition can open a match by field name.
import { EVERYONE, type FieldType } from "../codec/field-type.ts";
import type { Rules } from "../game/rules.ts";
import type { NamedType, StoredDefinition, StoredType } from "./stored-segment.ts";

function storeType({ kind, low, high, step, divisor, names, children }: FieldType): StoredType {
  return [kind, low, high, step, divisor, names, children.map(storeType)];
}

/** A field type that is good only for `unpack`: its default, access and wire coding are not stored. */
export function loadType([kind, low, high, step, divisor, names, stored]: StoredType): FieldType {
  const children = stored.map(loadType);
  return {
    kind,
    low,
    high,
    step,
    divisor,
    counted: false,
    isSmooth: false,
    names,
    children,
    initial: null,
    omissible: false,
    access: EVERYONE,
  };
}

export function storeDefinition(rules: Rules): StoredDefinition {
  const { game, secret } = rules;
  const { layout } = game;
  const named = ({ name, type }: { name: string; type: FieldType }): NamedType => [name, storeType(type)];
  return {
    game: game.name,
    version: game.version,
    fingerprint: layout.fingerprint,
    mode: game.mode,
    tickRate: game.tickRate,
    tables: layout.tables.map(named),
    secret: storeType(secret.type),
    options: storeType(layout.options),
    timers: layout.timers.map(named),
    commands: layout.commands.map(({ name }) => name),
  };
}

export function sameData(a: unknown, b: unknown): boolean {
  return JSON.stringify(a) === JSON.stringify(b);
}

/** Whether these rules can use the stored state and records as they are. */
export function wasWrittenBy(stored: StoredDefinition, rules: Rules): boolean {
  const { game, version, fingerprint, secret } = storeDefinition(rules);
  return (
    stored.game === game &&
    stored.version === version &&
    stored.fingerprint === fingerprint &&
    sameData(stored.secret, secret)
  );
}
