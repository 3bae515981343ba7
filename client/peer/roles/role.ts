// What a page does for a match in one term, besides playing it.
import type { Rules } from "../../../src/core/game/rules.ts";
import type { PeerId, Route, ToAnchor } from "../../../src/core/protocol/peer/anchor-messages.ts";
import type { Simulation } from "../../../src/core/simulation/simulation.ts";
import type { Checkpoint } from "../../../src/match/carry/checkpoint.ts";
import type { Clock } from "../../../src/runtime/ports.ts";
import type { Channel, Lane } from "../links/channel.ts";
import type { PeerLinks } from "../links/peer-links.ts";
import type { PlayEnd, PlayListener } from "../play/ends.ts";

/** What is sent while the anchor's socket is down is lost. `Role.reconnected` follows. */
export interface AnchorLine {
  send(message: ToAnchor): void;
  /** Takes an encoded Dispatch. */
  sendCheckpoint(bytes: Uint8Array): void;
}

export interface RoleContext {
  readonly rules: Rules;
  readonly clock: Clock;
  readonly self: PeerId;
  readonly term: number;
  readonly links: PeerLinks;
  readonly anchor: AnchorLine;
  readonly entropy: () => number;
  /** Shows the author a line that the Worker would have logged. */
  readonly log: (line: string) => void;
  /** This page cannot keep the tick rate. */
  readonly tooSlow: () => void;
}

export interface Role {
  /** Null unless this page's state is the match's. */
  readonly simulation: Simulation | null;
  /** The term is the same, and something else has changed: the peers, the room or the standby, or it is recalled. */
  routed(route: Route): void;
  /** The anchor's socket is new, so whatever has had no answer must be sent again. */
  reconnected(): void;
  /** The anchor has stored the checkpoint of that number, and now has this tick. */
  stored(number: number, tick: number): void;
  /** Another page has opened a channel under this term. */
  accept(from: PeerId, lane: Lane, channel: Channel): void;
  /** Connects this page's own Session, if it plays here. The listener is never called from within a call to the end. */
  connect?(listener: PlayListener): PlayEnd;
  /** All that the anchor lacks, if this page runs the rules. */
  checkpoint?(): Checkpoint;
  /** The page is leaving, or is no longer fit, so another should take over. */
  resign(): void;
  /** The term is over. */
  close(): void;
}
