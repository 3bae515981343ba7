import type { Rules } from "../../../src/core/game/rules.ts";
import { PIECES } from "../../../src/core/protocol/capabilities.ts";
import { encodeHello } from "../../../src/core/protocol/client-codec.ts";
import { HELLO } from "../../../src/core/protocol/messages.ts";
import { decodeHello } from "../../../src/core/protocol/server-codec.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import type { Channel } from "../links/channel.ts";
import type { PlayEnd, PlayListener } from "./ends.ts";
import { reliableEnd } from "./reliable.ts";

export function dialAuthority(channel: Channel, _rules: Rules, _clock: Clock, listener: PlayListener): PlayEnd {
  const end = reliableEnd(channel, listener);
  return {
    ...end,
    send(data) {
      if (typeof data === "string" || data[0] !== HELLO) return end.send(data);
      // A channel cuts up large messages by itself.
      const hello = decodeHello(data);
      end.send(encodeHello({ ...hello, capabilities: hello.capabilities?.filter((name) => name !== PIECES) }));
    },
  };
}
