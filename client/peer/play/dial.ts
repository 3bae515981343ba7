// A player's end of a connection to an authority on another page. The Session needs no hook: it speaks protocol 1.
import { malformed } from "../../../src/core/codec/bits.ts";
import type { Game } from "../../../src/core/game/game.ts";
import type { Rules } from "../../../src/core/game/rules.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { strategyOf } from "../../replication/mode-strategy.ts";
import type { Channel } from "../links/channel.ts";
import type { BatchReader } from "./batch.ts";
import { readCheckedMessage } from "./check-message.ts";
import { DatagramEnd } from "./datagram-end.ts";
import type { PlayEnd, PlayListener } from "./ends.ts";
import { SnapshotReader } from "./snapshot-reader.ts";
import { WholeMessageWriter, readWholeMessages } from "./whole-messages.ts";

function recordReader({ layout }: Game): BatchReader {
  return {
    read(batch, received) {
      const messages = readWholeMessages(batch, received);
      messages.forEach((message, index) => {
        if (message[0] === 0) malformed("A message is empty, or is a piece.");
        readCheckedMessage(layout, message, received + index === 0);
      });
      return messages;
    },
  };
}

/** The listener gets whole messages, in order. A snapshot that was lost looks like a send that the runner skipped. */
export function dialAuthority(channel: Channel, rules: Rules, clock: Clock, listener: PlayListener): PlayEnd {
  const { game } = rules;
  const reader = strategyOf(game).simulates ? recordReader(game) : new SnapshotReader(game);
  return new DatagramEnd(channel, clock, new WholeMessageWriter(), reader, listener);
}
