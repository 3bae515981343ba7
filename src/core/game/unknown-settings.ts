import { fail } from "../errors.ts";

/**
 * Throws `code` for the first key of `settings` that is not in `known`, and lists the known ones. Otherwise a misspelt
 * setting would be silently ignored. `describe` gives the error's first sentence, which says where the key is.
 */
export function refuseUnknownSettings(
  code: string,
  settings: object,
  known: readonly string[],
  describe: (key: string) => string,
): void {
  for (const key in settings) if (!known.includes(key)) fail(code, `${describe(key)}. It has ${known.join(", ")}.`);
}
