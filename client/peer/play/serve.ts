// The authority's end of a connection to a player on another page. The MatchRunner needs no hook: it speaks protocol 1.
import type { Rules } from "../../../src/core/game/rules.ts";
import { PIECES } from "../../../src/core/protocol/capabilities.ts";
import { encodeHello } from "../../../src/core/protocol/client-codec.ts";
import { decodeHello } from "../../../src/core/protocol/server-codec.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import { strategyOf } from "../../replication/mode-strategy.ts";
import type { Channel } from "../links/channel.ts";
import type { Batch } from "./batch.ts";
import { DatagramEnd } from "./datagram-end.ts";
import type { PlayEnd, PlayListener } from "./ends.ts";
import { SnapshotWriter } from "./snapshot-writer.ts";
import { WholeMessageWriter, readWholeMessages } from "./whole-messages.ts";

/** A channel cuts up large messages by itself, and SnapshotWriter must see each one whole. */
function withoutPieces(bytes: Uint8Array): Uint8Array {
  const hello = decodeHello(bytes);
  return encodeHello({ ...hello, capabilities: hello.capabilities?.filter((name) => name !== PIECES) });
}

function read(batch: Batch, received: number): Uint8Array[] {
  const messages = readWholeMessages(batch, received);
  if (received === 0) messages[0] = withoutPieces(messages[0]!);
  return messages;
}

/** The listener gets each of the player's messages once and in order. The first binary one is a well-formed hello. */
export function servePlayer(channel: Channel, rules: Rules, clock: Clock, listener: PlayListener): PlayEnd {
  const { game } = rules;
  const writer = strategyOf(game).simulates ? new WholeMessageWriter() : new SnapshotWriter(game.layout);
  return new DatagramEnd(channel, clock, writer, { read }, listener);
}
