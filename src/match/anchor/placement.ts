// Chooses which pages run a match, from what they have reported.
import { FITNESS, type PeerId, type Placement } from "../../core/protocol/peer/anchor-messages.ts";
import { type Peer, areLinked, isSeated } from "./peer-directory.ts";

/** The authority, its standby, and one more, so that the next standby is linked before it is needed. */
const HUBS = 3;
/** Round trips that differ by less than this count as equal, so that the first player is chosen among equals. */
const RTT_STEP_MS = 25;

export const EDGE: Placement = { kind: "edge" };

/** Those whose pages hold the match. */
export function holdersOf(placement: Placement): readonly PeerId[] {
  if (placement.kind === "player") return [placement.authority, placement.standby ?? []].flat();
  return placement.kind === "mesh" ? placement.members : [];
}

/** The peers that everyone links to. In a mesh that is every player. */
export function hubsAmong(peers: readonly Peer[], placement: Placement, isMesh: boolean): Peer[] {
  const holders = holdersOf(placement);
  const rankOf = ({ id, fitness, participant }: Peer): number =>
    holders.includes(id) ? Infinity : participant.isConnected ? fitness : -1;
  const seated = peers.filter(isSeated);
  return isMesh ? seated : seated.sort((a, b) => rankOf(b) - rankOf(a) || a.id - b.id).slice(0, HUBS);
}

export function reachesAll(peer: Peer, peers: readonly Peer[]): boolean {
  return peers.every((other) => other === peer || areLinked(peer, other));
}

/** Fittest first, and then by the slowest of each one's links. */
function bestOf(peers: readonly Peer[]): Peer | undefined {
  const slowest = ({ links }: Peer): number => Math.round(Math.max(0, ...links.values()) / RTT_STEP_MS);
  return [...peers].sort((a, b) => b.fitness - a.fitness || slowest(a) - slowest(b) || a.id - b.id)[0];
}

/** An unfit page will do as a standby. It cannot take over, but it can give the edge what it has. */
export function chooseStandby(authority: Peer, hubs: readonly Peer[]): PeerId | null {
  return bestOf(hubs.filter((hub) => hub.participant.isConnected && areLinked(hub, authority)))?.id ?? null;
}

/** Where a match that these peers are connected to could run now. */
export function choosePlacement(peers: readonly Peer[], hubs: readonly Peer[], isMesh: boolean): Placement {
  const able = hubs.filter((hub) => peers.includes(hub) && hub.fitness > FITNESS.unfit && reachesAll(hub, peers));
  if (able.length === 0) return EDGE;
  if (isMesh)
    return able.length === peers.filter(isSeated).length ? { kind: "mesh", members: peers.map(({ id }) => id) } : EDGE;
  const authority = bestOf(able)!;
  return { kind: "player", authority: authority.id, standby: chooseStandby(authority, hubs) };
}
