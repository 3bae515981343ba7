// Finds a forgotten player in text, and in values that hold text.
import type { FieldType, Packed } from "../../core/codec/field-type.ts";
import { sameData } from "../../core/formats/definition.ts";
import { migrateValue } from "../../core/schema/fit.ts";
import { unpack } from "../../core/schema/pack.ts";

/** What stands in a roster or a result for the name. */
export const FORGOTTEN_NAME = "Deleted player";
/** Starts what stands for the id. No account's id may start with "guest:", and no guest's goes on like this. */
export const FORGOTTEN_ID = "guest:forgotten:";
/** What stands in other text. It is no longer than any name, so the text still fits its field. */
const MARK = "?";
/** A shorter name is erased only as a whole word, since it may be part of many. A shorter id is not looked for. */
const MIN_DISTINCTIVE_LENGTH = 5;

export type TextEraser = (text: string) => string;

export function isForgotten(player: string | null): boolean {
  return player?.startsWith(FORGOTTEN_ID) === true;
}

function patternOf(word: string): string {
  const literal = word.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
  return word.length >= MIN_DISTINCTIVE_LENGTH ? literal : `(?<!\\p{L})${literal}(?!\\p{L})`;
}

/** Erases the id and the names, in any case. The names of `others` are left whole, even where one contains or equals those. */
export function textEraser(player: string, names: readonly string[], others: readonly string[]): TextEraser {
  const own = [...names, ...(player.length >= MIN_DISTINCTIVE_LENGTH ? [player] : [])].filter(Boolean);
  if (own.length === 0) return (text) => text;
  const anyOf = (words: readonly string[]): RegExp =>
    new RegExp(
      words
        .toSorted((a, b) => b.length - a.length)
        .map(patternOf)
        .join("|"),
      "giu",
    );
  const spared = others.filter((name) => anyOf(own).test(name));
  const pattern = anyOf([...own, ...spared]);
  return (text) => text.replace(pattern, (found) => (spared.includes(found) ? found : MARK));
}

/** Erases the text in a packed value. A map loses the entries whose keys change, since two could become one. */
export function eraseInPacked(type: FieldType, value: Packed, erase: TextEraser): Packed {
  if (value === null || typeof value === "number") return value;
  const { kind, children } = type;
  if (kind === "bytes") return value;
  if (kind === "optional") return eraseInPacked(children[0]!, value, erase);
  if (typeof value === "string") return erase(value);
  const keeps = (entry: Packed): boolean => erase((entry as [string])[0]) === (entry as [string])[0];
  const isList = kind === "list" || kind === "map";
  return (kind === "map" ? value.filter(keeps) : value).map((item, index) =>
    eraseInPacked(children[isList ? 0 : index]!, item, erase),
  );
}

/** Erases every string in plain data that has no type. */
export function eraseInData<Data>(data: Data, erase: TextEraser): Data {
  if (typeof data === "string") return erase(data) as Data;
  if (typeof data !== "object" || data === null || data instanceof Uint8Array) return data;
  if (Array.isArray(data)) return data.map((item: unknown) => eraseInData(item, erase)) as Data;
  return Object.fromEntries(Object.entries(data).map(([key, item]) => [key, eraseInData(item, erase)])) as Data;
}

/** The type says which strings are text. An enum's value may be spelled like a name, and must stay. */
export function eraseInFields<Value>(type: FieldType | null | undefined, value: Value, erase: TextEraser): Value {
  if (!value || !type) return eraseInData(value, erase);
  const packed = migrateValue(type, value, "", () => {});
  const erased = eraseInPacked(type, packed, erase);
  return sameData(packed, erased) ? value : (unpack(type, erased) as Value);
}
