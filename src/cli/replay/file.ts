import { readFileSync } from "node:fs";
import { fail, messageOf } from "../../core/errors.ts";

export function readReplay(file: string): Uint8Array {
  try {
    return new Uint8Array(readFileSync(file));
  } catch (error) {
    return fail("bad_replay", `Could not read ${file}: ${messageOf(error)}`);
  }
}
