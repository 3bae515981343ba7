import type { CheckWriter } from "../client-codec.ts";
import type { LockstepCheck } from "../messages.ts";

/** Returns the function that writes a check at the end of a packet. `decodePacket` reads it. */
export function checkWriter({ lastTick, hashes, field }: LockstepCheck): CheckWriter {
  return (out) => {
    out.unsigned(lastTick, 12);
    out.list(hashes, (hash) => out.bits(hash, 32));
    out.text(field);
  };
}
