import { type FieldType, type Packed, same } from "../../core/codec/field-type.ts";
import type { Game } from "../../core/game/game.ts";
import { specOf } from "../../core/schema/compile.ts";
import type { Plain } from "../../core/schema/pack.ts";

function keepHeld(field: unknown, type: FieldType, value: Packed): Packed {
  const { kind, inner, held } = specOf(field);
  if (held || value === type.initial) return value;
  if (kind !== "struct") return type.initial;
  return type.names.map((name, at) => keepHeld((inner as Plain)[name], type.children[at]!, (value as Packed[])[at]!));
}

/**
 * The input of a seat that is silent or away: its `.held()` fields as in `last`, and the others neutral.
 * If that is all neutral, it is the layout's own `initial`.
 */
export function restingInput({ definition, layout: { input } }: Game, last: Packed | undefined): Packed {
  const values = keepHeld(definition.input, input, last ?? input.initial);
  return same(values, input.initial) ? input.initial : values;
}
