// A player's end of a connection to an authority on another page. The Session needs no hook: it speaks protocol 1.
import type { Rules } from "../../../src/core/game/rules.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { strategyOf } from "../../replication/mode-strategy.ts";
import type { Channel } from "../links/channel.ts";
import { DatagramEnd } from "./datagram-end.ts";
import type { PlayEnd, PlayListener } from "./ends.ts";
import { createRecordReader } from "./record-reader.ts";
import { SnapshotReader } from "./snapshot-reader.ts";
import { WholeMessageWriter } from "./whole-messages.ts";

/** The listener gets whole messages, in order. A snapshot that was lost looks like a send that the runner skipped. */
export function dialAuthority(channel: Channel, rules: Rules, clock: Clock, listener: PlayListener): PlayEnd {
  const { game } = rules;
  const reader = strategyOf(game).simulates ? createRecordReader(rules) : new SnapshotReader(game);
  return new DatagramEnd(channel, clock, new WholeMessageWriter(), reader, listener);
}
