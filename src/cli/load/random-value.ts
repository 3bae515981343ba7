import type { FieldType } from "../../core/codec/field-type.ts";
import type { Random } from "../../core/math/random.ts";
import { unpack } from "../../core/schema/pack.ts";

/** Long enough to use a text or a list, and short enough that nested ones fit in a message. */
const MAX_LENGTH = 8;
const MAX_ITEMS = 3;
const LETTERS = [..."abcdefghijklmnopqrstuvwxyz"];

/** The seats and entity ids that a random `t.seat` or `t.ref` is chosen from. Neither list is empty. */
export interface Referents {
  readonly seats: readonly number[];
  readonly ids: readonly number[];
}

/** A plain value that is valid for the field. */
export function randomValue(type: FieldType, random: Random, referents: Referents): unknown {
  const { kind, low, high, names, children } = type;
  const of = (child: FieldType): unknown => randomValue(child, random, referents);
  const some = <Item>(max: number, make: (index: number) => Item): Item[] =>
    Array.from({ length: random.int(0, Math.min(high, max)) }, (_, index) => make(index));
  switch (kind) {
    case "seat":
      return random.pick(referents.seats);
    case "ref":
      return random.pick(referents.ids);
    case "float":
      return random.range(-1, 1);
    case "string":
      return some(MAX_LENGTH, () => random.pick(LETTERS)).join("");
    case "bytes":
      return Uint8Array.from(some(MAX_LENGTH, () => random.int(0, 255)));
    case "stick": {
      // Just short of length 1, so that rounding never takes it over.
      const angle = random.range(-Math.PI, Math.PI);
      return { x: 0.99 * Math.cos(angle), y: 0.99 * Math.sin(angle) };
    }
    case "quat":
      return Object.fromEntries(names.map((name) => [name, random.range(name === "w" ? 0.01 : -1, 1)]));
    case "optional":
      return random() < 0.5 ? null : of(children[0]!);
    case "list":
      return some(MAX_ITEMS, () => of(children[0]!));
    case "map":
      return Object.fromEntries(some(MAX_ITEMS, (index) => [LETTERS[index], of(children[0]!.children[1]!)]));
    case "struct":
      return Object.fromEntries(names.map((name, index) => [name, of(children[index]!)]));
    default:
      return unpack(type, Math.min(high, random.int(low, high)));
  }
}
