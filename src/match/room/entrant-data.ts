// What a page gives the backend's `join`. It travels as JSON text, whose size in memory is known whatever its shape.
import { encodeUtf8 } from "../../core/codec/utf8.ts";
import { fail } from "../../core/errors.ts";

/** Room for a signed ticket and a loadout. A Lobby keeps it for each player who waits in a queue. */
export const MAX_DATA_BYTES = 4096;

/** Undefined if the page gave none. Throws `"too_large"`. */
export function encodeData(data: unknown): string | undefined {
  const refuse = (size: string): never =>
    fail("too_large", `data may take ${MAX_DATA_BYTES} bytes as JSON, and ${size}. Send an id, and look the rest up.`);
  let json: string | undefined;
  try {
    json = JSON.stringify(data);
  } catch (error) {
    if (error instanceof RangeError) refuse("this is nested too deeply to fit");
    throw error;
  }
  const bytes = encodeUtf8(json ?? "").length;
  return bytes > MAX_DATA_BYTES ? refuse(`this takes ${bytes}`) : json;
}

export function decodeData(json: string | undefined): unknown {
  return json === undefined ? undefined : JSON.parse(json);
}
