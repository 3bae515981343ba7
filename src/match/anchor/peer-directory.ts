import type { StoredAnchor } from "../../core/formats/stored-room.ts";
import { FITNESS, type Fitness, type PeerId } from "../../core/protocol/peer/anchor-messages.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Seat } from "../room/seat.ts";

/** One page that speaks "peers", and what it last said of itself. */
export interface Peer {
  readonly id: PeerId;
  readonly participant: Participant;
  readonly stream: string;
  fitness: Fitness;
  /** The round trip to each peer that it has a link with. */
  links: ReadonlyMap<PeerId, number>;
  /** Since when it has been connected here, and out of the authority's reach. */
  unlinkedSinceMs: number | null;
}

export function isSeated({ participant }: Peer): boolean {
  return participant instanceof Seat;
}

export function nameOf(participant: Participant): string {
  return participant instanceof Seat ? `seat ${participant.number}` : "a spectator";
}

/** Both ends must say so, since a page that has vanished cannot take back its word. */
export function areLinked(a: Peer, b: Peer): boolean {
  return a.links.has(b.id) && b.links.has(a.id);
}

/** The pages of a match's participants. Each participant has one at most. */
export class PeerDirectory {
  readonly #connections: ConnectionRegistry;
  readonly #peers = new Map<Participant, Peer>();
  #lastId: number;

  constructor(stored: StoredAnchor | undefined, room: Room, connections: ConnectionRegistry) {
    this.#connections = connections;
    this.#lastId = stored?.lastPeer ?? 0;
    for (const { id, token, stream, fitness, links, unlinkedSinceMs } of stored?.peers ?? []) {
      const participant = room.participantWith(token);
      if (!participant) continue;
      const peer = { id, participant, stream, fitness: fitness as Fitness, links: new Map(links), unlinkedSinceMs };
      this.#peers.set(participant, peer);
    }
  }

  /** Oldest first. */
  get all(): Peer[] {
    return [...this.#peers.values()].sort((a, b) => a.id - b.id);
  }

  get connected(): Peer[] {
    return this.all.filter(({ participant }) => this.#connections.of(participant)?.isPeer);
  }

  of(participant: Participant): Peer | undefined {
    return this.#peers.get(participant);
  }

  withId(id: PeerId | null): Peer | undefined {
    for (const peer of this.#peers.values()) if (peer.id === id) return peer;
    return undefined;
  }

  /** A page that reconnects keeps its id. A new page counts as unfit until it reports. */
  enter(participant: Participant, stream: string): void {
    if (this.of(participant)?.stream === stream) return;
    const unknown = { fitness: FITNESS.unfit, links: new Map(), unlinkedSinceMs: null };
    this.#peers.set(participant, { id: ++this.#lastId, participant, stream, ...unknown });
  }

  remove(participant: Participant): void {
    this.#peers.delete(participant);
  }

  toStored(): Pick<StoredAnchor, "peers" | "lastPeer"> {
    const peers = this.all.map(({ id, participant: { token }, stream, fitness, links, unlinkedSinceMs }) => ({
      id,
      token,
      stream,
      fitness,
      links: [...links],
      unlinkedSinceMs,
    }));
    return { peers, lastPeer: this.#lastId };
  }
}
