import { FITNESS, MAX_CARRIED_BYTES, MAX_PEERS, type Placement } from "../../core/protocol/peer/anchor-messages.ts";
import { encodeHandover } from "../carry/handover.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Connection } from "../connections/connection.ts";
import type { Deadlines } from "../deadlines.ts";
import { MeshIntake } from "../mesh/mesh-intake.ts";
import type { Pacing } from "../pacing/pacing.ts";
import type { WriteScheduler } from "../persistence/write-scheduler.ts";
import type { Broadcaster } from "../replication/broadcaster.ts";
import type { IntakeContext } from "./checkpoint-intake.ts";
import { EdgeNotices } from "./edge-notices.ts";
import { type Peer, type PeerDirectory, areLinked } from "./peer-directory.ts";
import { choosePlacement, chooseStandby, holdersOf, hubsAmong, reachesAll } from "./placement.ts";
import type { RoutePublisher } from "./route-publisher.ts";
import { RECALL_MS, type RecallCause, type Tenure } from "./tenure.ts";

/** An authority's socket may drop while its links hold. Play goes on for this long, while it reconnects. */
const AUTHORITY_AWAY_MS = 5000;
/** When the authority has left, its standby claims the match within this time. */
const CLAIM_MS = 2000;
/** A page that is alive says hello within this time of a move to the edge. */
const REJOIN_MS = 2500;
/** A page that is alive says that it is lost well within this time of losing the authority. */
const UNLINKED_MS = 5000;
/** Extending a recall costs a write, which is not worth it for a shorter delay than this. */
const SLOW_WRITE_MS = 200;
/** A state that was too large to hand over is measured again after this long. */
const MEASURE_AGAIN_MS = 60_000;

export interface MoverContext extends IntakeContext {
  readonly connections: ConnectionRegistry;
  readonly broadcaster: Broadcaster;
  readonly writes: WriteScheduler;
  readonly playPacing: Pacing;
  readonly peers: PeerDirectory;
  readonly tenure: Tenure;
  readonly routes: RoutePublisher;
  /** The edge runs the match again, so it can serve the plain clients that have been waiting. */
  tookBack(): void;
}

/** Moves a match between the edge and its players' pages. */
export class Mover {
  readonly mesh: MeshIntake;
  readonly #context: MoverContext;
  readonly #topology: Placement["kind"];
  readonly #notices: EdgeNotices;
  #isRecallUntold = false;

  constructor(context: MoverContext) {
    this.#context = context;
    this.mesh = new MeshIntake(context);
    this.#notices = new EdgeNotices(context);
    this.#topology = context.simulation.rules.hooks.topology ?? "edge";
  }

  get hubs(): Peer[] {
    return hubsAmong(this.#context.peers.all, this.#context.tenure.placement, this.#topology === "mesh");
  }

  /** Whether everyone who is connected could play over direct links. */
  get areAllPeers(): boolean {
    const { room, peers } = this.#context;
    const { length } = peers.connected;
    return length <= MAX_PEERS && length === room.participants.filter(({ isConnected }) => isConnected).length;
  }

  /** Takes the match back, or recalls it, if its pages can no longer carry it. */
  supervise(deadlines: Deadlines): void {
    const { tenure, room, peers } = this.#context;
    const { nowMs } = deadlines;
    const { placement } = tenure;
    if (placement.kind === "edge") return this.#closeMissing(deadlines);
    if (room.lifecycle.ended) return this.takeBack("room", nowMs);
    // A deploy may have changed the topology.
    if (!this.areAllPeers || placement.kind !== this.#topology) tenure.recall("unfit", nowMs);
    if (placement.kind === "player") this.#supervisePlayer(placement, deadlines);
    else this.#superviseMesh(placement, nowMs);
    if (tenure.recallEndMs === null) return;
    if (this.mesh.hasAllFinals) return this.takeBack("room", nowMs);
    const holders = holdersOf(placement).flatMap((id) => peers.withId(id) ?? []);
    const mayAnswer = holders.some(({ participant }) => participant.isConnected);
    // Pages that the anchor's own crash cut off may have answered commands that it has not heard of.
    const isCutOff = holders.some(({ participant }) => room.recovery.awaitsUntilMs(participant.token) > nowMs);
    if (isCutOff) tenure.extendRecall(room.recovery.untilMs);
    if (holders.length === 0 || this.#isRecallOver(deadlines)) this.takeBack("failure", nowMs);
    else if (!mayAnswer && !room.recovery.hasStranded) this.takeBack("failure", nowMs);
  }

  /** Where the match could move to now. Null if it must stay on the edge. */
  nextPlacement(deadlines: Deadlines): Placement | null {
    const { tenure, room, peers, writes, connections } = this.#context;
    if (tenure.isCarried || this.#topology === "edge" || room.lifecycle.phase !== "playing") return null;
    if (!this.areAllPeers) {
      this.#notices.notAllPeers();
      return null;
    }
    const [{ connected }, { hubs }] = [peers, this];
    const placement = choosePlacement(connected, hubs, this.#topology === "mesh");
    this.#notices.watchLinks(placement.kind === "edge" ? hubs : [], deadlines);
    if (placement.kind === "edge" || !deadlines.reachedOrWake(tenure.retryAtMs)) return null;
    // Only the edge has a leaver's last commands, and only it can let the rules see who has come and gone.
    const isSettled =
      !writes.holdsSends &&
      (placement.kind !== "mesh" || this.#isReadyForMesh) &&
      room.seats.every(({ presence, commands }) => presence !== "leaving" && !commands.hasOrphans) &&
      room.seats.every(({ hasArrived, isInRoster }) => isInRoster || !hasArrived) &&
      connected.every(({ participant }) => {
        const connection = connections.of(participant)!;
        return connection.isServed && connection.state !== "joining";
      });
    if (!isSettled) deadlines.wakeAt(deadlines.nowMs);
    return isSettled ? placement : null;
  }

  /** Stops play on the edge. The pages get the match once the new term is stored. */
  handOver(placement: Placement, nowMs: number): void {
    const { tenure, simulation, room, connections, broadcaster, playPacing, routes } = this.#context;
    const bytes = encodeHandover(tenure.term + 1, simulation, room);
    if (bytes.length > MAX_CARRIED_BYTES) {
      this.#notices.tooLarge(bytes.length);
      return tenure.stayOnEdgeUntil(nowMs + MEASURE_AGAIN_MS);
    }
    tenure.moveTo(placement, simulation.state.tick, nowMs);
    routes.sendWithRoute(tenure.term, holdersOf(placement), bytes);
    playPacing.tickBeforeSending("stop", nowMs);
    for (const participant of room.participants) {
      // A client sends its unanswered commands again after each welcome.
      participant.commands?.clear();
      broadcaster.unsubscribe(participant);
      connections.of(participant)?.standBy();
    }
  }

  /** The standby asks to be the authority. If it cannot be, the edge takes the match. */
  promote(claimant: Peer, isOldSilent: boolean, nowMs: number): void {
    const { tenure, peers, simulation } = this.#context;
    const { placement } = tenure;
    if (placement.kind !== "player" || placement.standby !== claimant.id || tenure.recallEndMs !== null) return;
    const old = peers.withId(placement.authority);
    // If it is alive after all, it reports its links again.
    if (old && isOldSilent) old.links = new Map();
    // A newcomer's first link may still be opening. One who cannot get it will say so.
    const others = peers.connected.filter((peer) => peer !== old && peer.links.size > 0);
    if (claimant.fitness === FITNESS.unfit || !reachesAll(claimant, others) || nowMs < tenure.affordsTermAtMs)
      return tenure.recall(isOldSilent ? "failure" : "unfit", nowMs);
    tenure.moveTo({ kind: "player", authority: claimant.id, standby: null }, simulation.state.tick, nowMs);
  }

  /** The edge plays on from the last checkpoint. Pages say hello again when they hear of the new term. */
  takeBack(cause: RecallCause, nowMs: number): void {
    const { tenure, simulation, room, broadcaster, peers } = this.#context;
    if (!tenure.isCarried) return;
    this.mesh.settle(nowMs);
    tenure.moveToEdge(cause, simulation.state.tick, nowMs);
    broadcaster.rollBack(simulation.state.tick);
    const playing = peers.connected.map(({ participant }) => participant);
    room.recovery.moved(playing, nowMs);
    for (const peer of peers.all) peer.unlinkedSinceMs = null;
    this.#context.tookBack();
  }

  /** Pages hear of a recall only once it is stored, so a slow write must not use up their time to answer. */
  #isRecallOver(deadlines: Deadlines): boolean {
    const { tenure, routes } = this.#context;
    const wasUntold = this.#isRecallUntold;
    const fullEndMs = deadlines.nowMs + RECALL_MS;
    this.#isRecallUntold = !routes.isRecallStored(tenure.term);
    if (this.#isRecallUntold) return false;
    if (wasUntold && fullEndMs - tenure.recallEndMs! > SLOW_WRITE_MS) tenure.extendRecall(fullEndMs);
    return deadlines.reachedOrWake(tenure.recallEndMs!);
  }

  #supervisePlayer(placement: Extract<Placement, { kind: "player" }>, deadlines: Deadlines): void {
    const { tenure, peers, room } = this.#context;
    const { nowMs } = deadlines;
    const [authority, standby] = [peers.withId(placement.authority), peers.withId(placement.standby)];
    tenure.noteVacant(!authority?.participant.isConnected, nowMs);
    if (tenure.vacantSinceMs !== null) {
      const waitMs = authority ? AUTHORITY_AWAY_MS : standby ? CLAIM_MS : 0;
      const untilMs = authority || standby ? room.recovery.untilMs : -Infinity;
      if (deadlines.reachedOrWake(Math.max(tenure.vacantSinceMs + waitMs, untilMs))) tenure.recall("unfit", nowMs);
      return;
    }
    if (tenure.recallEndMs !== null) return;
    // A standby that has lost the authority keeps its place, since it may be about to claim the match.
    const isAtHand = standby && authority!.links.has(standby.id) && standby.participant.isConnected;
    const next = isAtHand && standby.fitness > FITNESS.unfit ? standby.id : chooseStandby(authority!, this.hubs);
    const isBetter = !isAtHand || (peers.withId(next)?.fitness ?? -1) > standby.fitness;
    if (!standby) tenure.setStandby(next);
    else if (isBetter && (next !== null || !authority!.links.has(standby.id))) tenure.relieveStandby();
    for (const peer of peers.all) if (peer !== authority) this.#closeIfVanished(peer, authority!, deadlines);
  }

  /** A spectator may go without a new term. Any other change of who is there needs one. */
  #superviseMesh({ members }: Extract<Placement, { kind: "mesh" }>, nowMs: number): void {
    const { tenure, peers } = this.#context;
    const hasNewcomer = peers.connected.some(({ id }) => !members.includes(id));
    if (hasNewcomer || !this.mesh.isRosterCurrent) tenure.recall("room", nowMs);
  }

  /** A command of the room would recall a new mesh at once. So each client must have sent its commands again, and had those run. */
  get #isReadyForMesh(): boolean {
    const { room, connections } = this.#context;
    const roomCommand = room.game.layout.commands.length - 1;
    const isCaughtUp = ({ participant, lastPacket }: Connection): boolean =>
      !participant?.commands || (lastPacket?.serial !== 0 && participant.commands.next?.index !== roomCommand);
    return this.mesh.isRosterCurrent && [...connections.all].every(isCaughtUp);
  }

  /** A page that vanishes leaves its socket open. Closing that starts its grace period, and a live page just reconnects. */
  #closeIfVanished(peer: Peer, authority: Peer, deadlines: Deadlines): void {
    const { connections } = this.#context;
    const connection = connections.of(peer.participant);
    peer.unlinkedSinceMs = connection && !areLinked(peer, authority) ? (peer.unlinkedSinceMs ?? deadlines.nowMs) : null;
    if (peer.unlinkedSinceMs === null || !deadlines.reachedOrWake(peer.unlinkedSinceMs + UNLINKED_MS)) return;
    peer.unlinkedSinceMs = null;
    connections.close(connection!, "silent", "This page has no link to the authority.", deadlines.nowMs);
  }

  /** Closes the pages that have not followed the match to the edge. */
  #closeMissing(deadlines: Deadlines): void {
    const { tenure, peers, connections } = this.#context;
    for (const { participant } of peers.connected) {
      const connection = connections.of(participant)!;
      const sinceMs = Math.max(tenure.since.atMs, connection.heardAtMs);
      if (!connection.isServed && deadlines.reachedOrWake(sinceMs + REJOIN_MS))
        connections.close(connection, "silent", "This page did not follow the match to the edge.", deadlines.nowMs);
    }
  }
}
