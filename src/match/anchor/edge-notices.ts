import { FITNESS, MAX_CARRIED_BYTES, MAX_PEERS } from "../../core/protocol/peer/anchor-messages.ts";
import type { Deadlines } from "../deadlines.ts";
import type { Room } from "../room/room.ts";
import { type Peer, type PeerDirectory, areLinked, nameOf } from "./peer-directory.ts";

/** Time for a first attempt at a link to fail, and a second to succeed. */
const LINKING_MS = 10_000;

type Cause = "plain" | "crowd" | "size" | "links";

interface NoticeContext {
  readonly room: Room;
  readonly peers: PeerDirectory;
  log(line: string): void;
}

/**
 * Logs why a match that pages should carry plays on the edge. Such a match works, so nothing else would tell its author.
 * Each cause is logged once while the match is in memory.
 */
export class EdgeNotices {
  readonly #context: NoticeContext;
  readonly #logged = new Set<Cause>();
  /** Since when each page has lacked a link that the match needs. */
  #unlinkedSinceMs = new Map<Peer, number>();

  constructor(context: NoticeContext) {
    this.#context = context;
  }

  /** Someone is connected who cannot play over direct links. */
  notAllPeers(): void {
    const { room, peers } = this.#context;
    const plain = room.participants.find((participant) => participant.isConnected && !peers.of(participant));
    if (peers.connected.length > MAX_PEERS) this.#log("crowd", `over ${MAX_PEERS} people are connected`);
    else if (plain)
      this.#log("plain", `${nameOf(plain)} cannot link to other pages. Use createPeerClient, from edgetick/peer`);
  }

  tooLarge(bytes: number): void {
    this.#log("size", `its state takes ${bytes} bytes, and a page carries at most ${MAX_CARRIED_BYTES}`);
  }

  /** Call it with the hubs while no page can have the match, and with none at any other time. */
  watchLinks(hubs: readonly Peer[], deadlines: Deadlines): void {
    if (this.#logged.has("links")) return;
    const connected = hubs.length === 0 ? [] : this.#context.peers.connected;
    // A hidden or slow page keeps the match on the edge for a reason that its player can see.
    const fit = hubs.filter((hub) => connected.includes(hub) && hub.fitness > FITNESS.unfit);
    const missingOf = (peer: Peer): Peer[] => fit.filter((hub) => hub !== peer && !areLinked(hub, peer));
    const unlinked = connected.filter((peer) => missingOf(peer).length > 0);
    const earlier = this.#unlinkedSinceMs;
    this.#unlinkedSinceMs = new Map(unlinked.map((peer) => [peer, earlier.get(peer) ?? deadlines.nowMs]));
    const overdue = unlinked.filter((peer) => deadlines.reachedOrWake(this.#unlinkedSinceMs.get(peer)! + LINKING_MS));
    const [worst] = overdue.sort((a, b) => missingOf(b).length - missingOf(a).length || b.id - a.id);
    if (!worst) return;
    const [from, to] = [worst, missingOf(worst)[0]!].map(({ participant }) => nameOf(participant));
    this.#log("links", `${from} has no direct link to ${to}. If that is common, check createServer's iceServers`);
  }

  #log(cause: Cause, reason: string): void {
    if (this.#logged.has(cause)) return;
    this.#logged.add(cause);
    this.#context.log(`${this.#context.room.game.name}: a match plays on the edge, because ${reason}.`);
  }
}
