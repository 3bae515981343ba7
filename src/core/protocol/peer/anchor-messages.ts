// What a page and its match's anchor say to each other, on a socket with the capability "peers".
// docs/peer-protocol.md describes each message.
import { decodeUtf8, encodeUtf8 } from "../../codec/utf8.ts";
import { LAST_PIECE, MORE_PIECES } from "../messages.ts";

/** Names one page for as long as it holds its pass. A reloaded page gets a new one. */
export type PeerId = number;

// The first byte from a page. Protocol 1 uses 0 to 3.
export const TO_ANCHOR = 4;
export const CHECKPOINT_PIECE = 5;
// The first byte from the anchor. In protocol 1 each would be a message with neither a notice nor a body.
export const FROM_ANCHOR = 128;
export const HANDOVER = 130;

/** A page with more links than this would slow down, so a larger match stays on the edge. */
export const MAX_PEERS = 32;
/** An offer with its candidates takes about 2 KB. */
export const MAX_SIGNAL_LENGTH = 8192;
export const MAX_PROBLEM_LENGTH = 300;
export const MAX_REPORTED_RTT_MS = 60_000;
/** What the anchor's rate limit lets through at once. */
export const MAX_CHECKPOINT_BYTES = 1_000_000;
const CHECKPOINT_PIECE_BYTES = 65_536;
/** A larger state takes a phone too long to upload, so its match stays on the edge. */
export const MAX_CARRIED_BYTES = 256 * 1024;

/** How fit a page is to run the rules. A hidden or slow page is unfit, and a phone is a second choice. */
export const FITNESS = { unfit: 0, handheld: 1, fit: 2 } as const;
export type Fitness = (typeof FITNESS)[keyof typeof FITNESS];

export type Placement =
  | { readonly kind: "edge" }
  /** With `relieving`, the standby is to be replaced, once the authority has given the anchor what only those two hold. */
  | { readonly kind: "player"; readonly authority: PeerId; readonly standby: PeerId | null; readonly relieving?: true }
  | { readonly kind: "mesh"; readonly members: readonly PeerId[] };

export interface RoutePeer {
  readonly id: PeerId;
  /** Stands for the participant's token and player id, which no other page may learn. */
  readonly alias: string;
  /** Null for a spectator. */
  readonly seat: number | null;
  readonly connected: boolean;
  /** Everyone links to each hub. */
  readonly hub: boolean;
}

/** Who is in the room, as far as a page that runs the rules must know. */
export interface RoomView {
  readonly seats: readonly {
    readonly alias: string;
    readonly seat: number;
    readonly name: string;
    readonly team: string | null;
    readonly bot: boolean;
  }[];
  readonly spectators: readonly { readonly alias: string; readonly screen: boolean }[];
  readonly host: string | null;
}

/** Where the match runs. The anchor stores it before any page hears of it. */
export interface Route {
  /** It rises with every move. Only play under the newest term counts. */
  readonly term: number;
  readonly placement: Placement;
  /** The tick that the anchor had when this term began. */
  readonly tick: number;
  /** Whether the pages must stop, and send what they have. */
  readonly recalled: boolean;
  readonly peers: readonly RoutePeer[];
  /** Null on the edge. */
  readonly room: RoomView | null;
}

export type FromAnchor =
  /** `served` is whether this socket's last hello was taken for play on the edge. */
  | { readonly type: "route"; readonly self: PeerId; readonly served: boolean; readonly route: Route }
  | { readonly type: "signal"; readonly from: PeerId; readonly text: string }
  /** The checkpoint of that number is stored, and the anchor now has this tick. */
  | { readonly type: "stored"; readonly term: number; readonly number: number; readonly tick: number };

export type ToAnchor =
  | { readonly type: "signal"; readonly to: PeerId; readonly text: string }
  | {
      readonly type: "report";
      readonly fitness: Fitness;
      readonly links: readonly (readonly [PeerId, rttMs: number])[];
    }
  /** The standby asks to be the authority. `silent` means that the last one did not hand over. */
  | { readonly type: "claim"; readonly term: number; readonly silent: boolean }
  /** The sender cannot play under this term. A mesh's member may say why, and which player it was waiting for. */
  | { readonly type: "lost"; readonly term: number; readonly cause?: "room" | "differs"; readonly peer?: PeerId }
  /** Asks for a handover. */
  | { readonly type: "fetch"; readonly term: number }
  /** That peer sent something which no honest page sends. */
  | { readonly type: "refused"; readonly peer: PeerId; readonly problem: string };

function withHead(head: readonly number[], rest: Uint8Array): Uint8Array {
  const bytes = new Uint8Array(head.length + rest.length);
  bytes.set(head);
  bytes.set(rest, head.length);
  return bytes;
}

export function encodeToAnchor(given: ToAnchor): Uint8Array {
  const message = given.type === "refused" ? { ...given, problem: given.problem.slice(0, MAX_PROBLEM_LENGTH) } : given;
  return withHead([TO_ANCHOR], encodeUtf8(JSON.stringify(message)));
}

export function encodeFromAnchor(message: FromAnchor): Uint8Array {
  return withHead([FROM_ANCHOR], encodeUtf8(JSON.stringify(message)));
}

export function decodeFromAnchor(bytes: Uint8Array): FromAnchor {
  return JSON.parse(decodeUtf8(bytes.subarray(1))) as FromAnchor;
}

/** Each piece has a marker and its index. */
export function encodeCheckpointPieces(checkpoint: Uint8Array): Uint8Array[] {
  const count = Math.ceil(checkpoint.length / CHECKPOINT_PIECE_BYTES);
  return Array.from({ length: count }, (_, index) => {
    const content = checkpoint.subarray(index * CHECKPOINT_PIECE_BYTES, (index + 1) * CHECKPOINT_PIECE_BYTES);
    return withHead([CHECKPOINT_PIECE, index === count - 1 ? LAST_PIECE : MORE_PIECES, index], content);
  });
}
