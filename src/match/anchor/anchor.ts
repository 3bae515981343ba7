import type { StoredAnchor, StoredRoom } from "../../core/formats/stored-room.ts";
import type { Hello } from "../../core/protocol/messages.ts";
import { MAX_PEERS, type Placement, type Route } from "../../core/protocol/peer/anchor-messages.ts";
import { aliasOf } from "../carry/alias.ts";
import { viewOf } from "../carry/handover.ts";
import type { Connection } from "../connections/connection.ts";
import { Deadlines } from "../deadlines.ts";
import type { Pacing } from "../pacing/pacing.ts";
import { ROUTINE, URGENT } from "../persistence/write-scheduler.ts";
import type { Effects } from "../ports.ts";
import { type Participant, Seat, Spectator } from "../room/seat.ts";
import { Mover, type MoverContext } from "./mover.ts";
import { PeerDirectory } from "./peer-directory.ts";
import { PeerRequests } from "./peer-requests.ts";
import { holdersOf } from "./placement.ts";
import { RoutePublisher } from "./route-publisher.ts";
import { Tenure } from "./tenure.ts";

/** Who pays for the writes that store a route. No player has this id. */
const ROUTES = "\0routes";

/** While pages run the match, no tick runs here. The object can hibernate, unless `timerMs` asks for a timer. */
function noTicks(timerMs: () => number): Pacing {
  return {
    clock: null,
    minInputEvery: 1,
    clockSinceLastTick: () => 0,
    startClock() {},
    tickBeforeSending: () => false,
    tickAfterSending: () => false,
    plan: () => ({ clock: "none", nextTickMs: Infinity, timerMs: timerMs() }),
  };
}

export type AnchorContext = Omit<MoverContext, "peers" | "tenure" | "routes" | "tookBack">;

/**
 * The part of an Authority that lets players' pages run its match. It keeps the room, passes on signals, stores
 * checkpoints, and names who runs the rules under a rising term.
 */
export class Anchor {
  readonly requests: PeerRequests;
  readonly #context: MoverContext;
  readonly #mover: Mover;
  /** How to serve each plain client that came while pages ran the match. */
  readonly #waiting = new Map<Connection, () => void>();
  /** The answers to a recall are only in memory until the last has come, so the object must not hibernate in one. */
  readonly #noTicks = noTicks(() => (this.#context.tenure.recallEndMs === null ? Infinity : this.#dueMs));
  /** When `update` next has something to do by itself. */
  #dueMs = 0;
  #next: Placement | null = null;
  #writtenJson: string;

  constructor(given: AnchorContext, stored: StoredAnchor | undefined) {
    const peers = new PeerDirectory(stored, given.room, given.connections);
    const [tenure, routes] = [new Tenure(stored), new RoutePublisher(given.connections, peers)];
    this.#context = { ...given, peers, tenure, routes, tookBack: () => this.#serveWaiting() };
    this.#mover = new Mover(this.#context);
    this.requests = new PeerRequests(this.#context, this.#mover);
    this.#writtenJson = JSON.stringify(this.toStored());
    // Nothing has changed yet, so this is the route that storage implies.
    routes.beginWrite(this.#route, peers.toStored().lastPeer)();
  }

  get isCarried(): boolean {
    return this.#context.tenure.isCarried;
  }

  get term(): number {
    return this.#context.tenure.term;
  }

  get placement(): Placement {
    return this.#context.tenure.placement;
  }

  /** Null unless pages run the match. */
  get pacing(): Pacing | null {
    return this.isCarried ? this.#noTicks : null;
  }

  /** Whether `handOver` is to follow this poll's sends, which must then bring every client up to date. */
  get isHandingOver(): boolean {
    return this.#next !== null;
  }

  /** Calls `serve` if the edge is to send this connection the match, now or when it has the match back. */
  connected(connection: Connection, hello: Hello | undefined, serve: () => void): void {
    const { peers, tenure } = this.#context;
    const participant = connection.participant!;
    if (!connection.isPeer) peers.remove(participant);
    else if (hello) peers.enter(participant, hello.stream);
    // A hello under an older term would resume from a tick that its page has since left behind.
    const isCurrent = !connection.isPeer || (hello?.term ?? tenure.term) === tenure.term;
    if (isCurrent && !this.isCarried) return serve();
    connection.standBy();
    if (!connection.isPeer) this.#waiting.set(connection, serve);
  }

  released(participant: Participant): void {
    this.#context.peers.remove(participant);
  }

  /** Asks the pages for the match, and keeps it on the edge for that long. */
  recall(forMs: number, nowMs: number): void {
    if (this.isCarried) this.#context.tenure.recall("room", nowMs);
    this.#context.tenure.stayOnEdgeUntil(nowMs + forMs);
  }

  /** Takes the match without asking, since what the pages have no longer fits the rules. */
  seize(nowMs: number): void {
    this.#mover.takeBack("room", nowMs);
  }

  /** Decides where the match should run. With `maySkip`, only ticks have run since it last did. */
  update(deadlines: Deadlines, maySkip: boolean): void {
    if (!maySkip || deadlines.nowMs >= this.#dueMs) {
      const own = new Deadlines(deadlines.nowMs);
      this.#mover.supervise(own);
      this.#next = this.#mover.nextPlacement(own);
      this.#dueMs = own.earliestMs;
      this.#requestWrite(deadlines.nowMs);
    }
    deadlines.wakeAt(this.#dueMs);
  }

  handOver(deadlines: Deadlines): void {
    const { room, writes } = this.#context;
    if (!room.lifecycle.ended && !writes.holdsSends) this.#mover.handOver(this.#next!, deadlines.nowMs);
    this.update(deadlines, false);
  }

  takeSends(): Effects["sends"] {
    return this.#context.routes.takeSends();
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    const { routes, peers } = this.#context;
    const stored = [this.requests.beginWrite(), routes.beginWrite(this.#route, peers.toStored().lastPeer)];
    this.#writtenJson = JSON.stringify(this.toStored());
    return () => stored.forEach((callback) => callback());
  }

  toStored(): Pick<StoredRoom, "anchor"> {
    const directory = this.#context.peers.toStored();
    return directory.lastPeer === 0 ? {} : { anchor: { ...this.#context.tenure.toStored(), ...directory } };
  }

  get #route(): Route {
    const { tenure, peers, room } = this.#context;
    const { term, placement, isCarried } = tenure;
    // Links outlast a socket, so those who are reconnecting stay listed while pages run the match.
    const { connected } = peers;
    const present = isCarried ? peers.all.filter((one) => connected.includes(one) || one.links.size > 0) : connected;
    // A page that runs the match must find itself in the route, even if it was away when that was stored.
    const running = placement.kind === "player" ? [placement.authority] : holdersOf(placement);
    const holders = peers.all.filter(({ id }) => running.includes(id));
    const isLinkable = isCarried || (connected.length <= MAX_PEERS && !room.lifecycle.ended);
    const listed = isLinkable ? [...new Set([...holders, ...connected, ...present])].slice(0, 2 * MAX_PEERS) : [];
    const { hubs } = this.#mover;
    const spectators = [room.screen, ...listed.map(({ participant }) => participant)];
    return {
      term,
      placement,
      tick: tenure.since.tick,
      recalled: tenure.recallEndMs !== null,
      peers: listed.map((peer) => ({
        id: peer.id,
        alias: aliasOf(peer.participant),
        seat: peer.participant instanceof Seat ? peer.participant.number : null,
        connected: peer.participant.isConnected,
        hub: hubs.includes(peer),
      })),
      room: isCarried ? viewOf(room, [...new Set(spectators.filter((one) => one instanceof Spectator))]) : null,
    };
  }

  #requestWrite(nowMs: number): void {
    const { routes, peers, writes } = this.#context;
    const { lastPeer } = peers.toStored();
    if (lastPeer === 0) return;
    const route = this.#route;
    // Everyone is paused until a move is stored. Terms have a budget of their own, which bounds these writes.
    if (routes.isNewMove(route)) writes.request(URGENT);
    else if (routes.isNew(route, lastPeer)) writes.requestFor(ROUTES, URGENT, nowMs);
    else if (JSON.stringify(this.toStored()) !== this.#writtenJson) writes.requestFor(ROUTES, ROUTINE, nowMs);
    routes.publish();
  }

  #serveWaiting(): void {
    for (const [connection, serve] of this.#waiting) {
      if (connection.state === "closed") continue;
      connection.rejoin();
      serve();
    }
    this.#waiting.clear();
  }
}
