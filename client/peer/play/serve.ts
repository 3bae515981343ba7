import type { Rules } from "../../../src/core/game/rules.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import type { Channel } from "../links/channel.ts";
import type { PlayEnd, PlayListener } from "./ends.ts";
import { reliableEnd } from "./reliable.ts";

export function servePlayer(channel: Channel, _rules: Rules, _clock: Clock, listener: PlayListener): PlayEnd {
  return reliableEnd(channel, listener);
}
