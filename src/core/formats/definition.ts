// What a stored match remembers of the definition that wrote it, so that a later one can open it by name.
import { EVERYONE, type FieldType, type Kind } from "../codec/field-type.ts";
import type { Mode } from "../game/game.ts";
import type { Rules } from "../game/rules.ts";

/** Enough to turn a packed value back into a plain one, and to tell that its limits have changed. */
export type StoredType = readonly [
  kind: Kind,
  low: number,
  high: number,
  step: number,
  divisor: number,
  names: readonly string[],
  children: readonly StoredType[],
];
export type NamedType = readonly [name: string, type: StoredType];

export interface StoredDefinition {
  readonly game: string;
  readonly version: number;
  readonly fingerprint: number;
  readonly mode: Mode;
  readonly tickRate: number;
  readonly tables: readonly NamedType[];
  readonly secret: StoredType;
  readonly options: StoredType;
  readonly timers: readonly NamedType[];
  readonly commands: readonly string[];
}

function storeType({ kind, low, high, step, divisor, names, children }: FieldType): StoredType {
  return [kind, low, high, step, divisor, names, children.map(storeType)];
}

/** The result can unpack and nothing else. */
export function loadType([kind, low, high, step, divisor, names, stored]: StoredType): FieldType {
  const children = stored.map(loadType);
  return {
    kind,
    low,
    high,
    step,
    divisor,
    counted: false,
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
