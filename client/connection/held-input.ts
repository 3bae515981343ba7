import type { Packed } from "../../src/core/codec/field-type.ts";
import type { Layout } from "../../src/core/schema/layout.ts";
import { type Plain, RAW_INPUT, naming, overlay, pack, unpack } from "../../src/core/schema/pack.ts";

/** The held input after a call to `setInput`, not yet rounded. Throws if the changes do not fit the game's input. */
export function changeHeldInput({ input, presses }: Layout, held: Packed, changes: unknown): Packed {
  const path = presses.some((name) => name in Object(changes)) ? "A press goes through match.press: input" : "input";
  return naming(path, "bad_value", () => pack(input, overlay(input, unpack(input, held) as Plain, changes), RAW_INPUT));
}
