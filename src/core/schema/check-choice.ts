import { compileField } from "./compile.ts";
import { STRICT, packAt } from "./pack.ts";
import { t } from "./t.ts";

/** Throws `"bad_value"` unless `options` holds at most `name`, as one of `choices`. Plain JavaScript has no other check. */
export function checkChoice(options: object | undefined, name: string, choices: readonly string[]): void {
  packAt(compileField({ [name]: t.optional(t.enum(choices)) }), options ?? {}, STRICT, "options", "bad_value");
}
