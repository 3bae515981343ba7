import { EdgetickError, fail } from "../../core/errors.ts";
import * as wire from "../../core/protocol/peer/anchor-messages.ts";
import { decodeDispatch } from "../carry/dispatch.ts";
import { encodeHandover } from "../carry/handover.ts";
import type { Connection } from "../connections/connection.ts";
import { ROUTINE, URGENT } from "../persistence/write-scheduler.ts";
import type { Participant } from "../room/seat.ts";
import { CheckpointIntake } from "./checkpoint-intake.ts";
import type { Mover, MoverContext } from "./mover.ts";
import { type Peer, isSeated, nameOf } from "./peer-directory.ts";
import { CheckpointPieces, decodeToAnchor } from "./peer-reader.ts";
import { holdersOf } from "./placement.ts";

/** Linking to every other page at once takes some 100 KB of signals. After that, links are seldom made. */
const SIGNAL_BURST_BYTES = 256 * 1024;
const SIGNAL_BYTES_A_SECOND = 4096;
/** A handover encodes the whole state, so asking for one counts as this many messages. */
const FETCH_COST_MESSAGES = 200;
/** A page can accuse another at will, so each gets one line in this time. */
const LOG_EVERY_MS = 10_000;

/** Does what pages ask of their anchor. Whatever was asked under an older term is ignored. */
export class PeerRequests {
  readonly #context: MoverContext;
  readonly #mover: Mover;
  readonly #intake: CheckpointIntake;
  readonly #pieces = new CheckpointPieces();
  readonly #signalsSpentUntilMs = new WeakMap<Participant, number>();
  readonly #loggedAtMs = new WeakMap<Participant, number>();
  /** The answers to checkpoints that no write holds yet. */
  #unwritten: (readonly [Connection, Uint8Array])[] = [];

  constructor(context: MoverContext, mover: Mover) {
    this.#context = context;
    this.#mover = mover;
    this.#intake = new CheckpointIntake(context, context.tenure);
  }

  /** Throws what closes the sender. */
  read(connection: Connection, bytes: Uint8Array, nowMs: number): void {
    const peer = this.#context.peers.of(connection.participant!)!;
    connection.pinged(nowMs);
    try {
      if (bytes[0] === wire.CHECKPOINT_PIECE) return this.#readPiece(peer, connection, bytes, nowMs);
      const message = decodeToAnchor(bytes);
      if (message) this.#answer(peer, connection, message, nowMs);
    } catch (error) {
      if (error instanceof EdgetickError)
        this.#log(peer, `${nameOf(peer.participant)} was refused: ${error.message}`, nowMs);
      throw error;
    }
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    const written = this.#unwritten.splice(0);
    return () => written.forEach(([connection, bytes]) => this.#context.routes.send(connection, bytes));
  }

  #answer(peer: Peer, connection: Connection, message: wire.ToAnchor, nowMs: number): void {
    const { tenure, peers, routes, writes, simulation, room } = this.#context;
    if ("term" in message && (message.term !== tenure.term || !tenure.isCarried)) return;
    switch (message.type) {
      case "signal":
        return this.#forward(peer, message.to, message.text, nowMs);
      case "report":
        [peer.fitness, peer.links] = [message.fitness, new Map(message.links)];
        return writes.requestFor(peer.participant.player!, ROUTINE, nowMs);
      case "claim":
        return this.#mover.promote(peer, message.silent, nowMs);
      case "lost":
        return tenure.placement.kind === "mesh"
          ? this.#meshLost(peer, message, nowMs)
          : tenure.recall("failure", nowMs);
      case "fetch":
        if (!connection.charge(FETCH_COST_MESSAGES, nowMs)) fail("rate_limited", "Too many handovers were asked for.");
        if (this.#holds(peer)) routes.send(connection, encodeHandover(tenure.term, simulation, room));
        return;
      case "refused": {
        const sender = peers.withId(message.peer)?.participant;
        const words = JSON.stringify(message.problem);
        if (sender)
          this.#log(peer, `${nameOf(peer.participant)} refused what ${nameOf(sender)} sent it: ${words}`, nowMs);
      }
    }
  }

  /** The anchor says who a signal is from, so a link proves whose page is at its other end. */
  #forward({ id: from, participant }: Peer, to: number, text: string, nowMs: number): void {
    const { peers, connections, routes } = this.#context;
    const bytes = wire.encodeFromAnchor({ type: "signal", from, text });
    const spentMs = (1000 * bytes.length) / SIGNAL_BYTES_A_SECOND;
    const untilMs = Math.max(nowMs, this.#signalsSpentUntilMs.get(participant) ?? 0) + spentMs;
    if (untilMs - nowMs > (1000 * SIGNAL_BURST_BYTES) / SIGNAL_BYTES_A_SECOND)
      fail("rate_limited", `Over ${SIGNAL_BYTES_A_SECOND} bytes of signals a second.`);
    this.#signalsSpentUntilMs.set(participant, untilMs);
    const receiver = peers.withId(to)?.participant;
    const connection = receiver && receiver !== participant && connections.of(receiver);
    if (connection && connection.isPeer) routes.send(connection, bytes);
  }

  #readPiece(peer: Peer, connection: Connection, piece: Uint8Array, nowMs: number): void {
    const { tenure, simulation, room, writes } = this.#context;
    const whole = this.#pieces.add(connection, piece, this.#holds(peer));
    if (!whole) return;
    const { term, number, isFinal, relieved, claim, checkpoint } = decodeDispatch(simulation.rules, whole);
    const { placement } = tenure;
    if (placement.kind === "mesh" && term === tenure.term) {
      if (this.#mover.mesh.take(peer, checkpoint, isFinal, nowMs)) this.#answerMesh(peer, nowMs);
      return;
    }
    const isAuthority = placement.kind !== "player" || placement.authority === peer.id;
    if (term !== tenure.term || !(isAuthority || isFinal || claim)) return;
    const sender = nameOf(peer.participant);
    const problem = this.#intake.take(checkpoint, sender, nowMs);
    if (problem) {
      this.#log(peer, `the checkpoint from ${sender} was refused: ${problem}. The match has moved to the edge.`, nowMs);
      return this.#mover.takeBack("failure", nowMs);
    }
    const answer = wire.encodeFromAnchor({ type: "stored", term, number, tick: simulation.state.tick });
    this.#unwritten = [...this.#unwritten.filter(([other]) => other !== connection), [connection, answer]];
    writes.requestFor(peer.participant.player!, URGENT, nowMs);
    if (isFinal || room.lifecycle.ended) this.#mover.takeBack("unfit", nowMs);
    else if (claim) this.#mover.promote(peer, claim.silent, nowMs);
    else if (placement.kind === "player" && placement.relieving && placement.standby === relieved)
      tenure.setStandby(null);
  }

  /** A spectator's word cannot keep the match on the edge for good. */
  #meshLost(peer: Peer, { cause, peer: suspect }: Extract<wire.ToAnchor, { type: "lost" }>, nowMs: number): void {
    const isDistrust = cause === "differs" && isSeated(peer);
    if (suspect !== undefined) this.#mover.mesh.suspect(peer, suspect);
    if (isDistrust) this.#log(peer, `${nameOf(peer.participant)} stopped the mesh, which stays on the edge.`, nowMs);
    this.#context.tenure.recall(isDistrust ? "distrust" : cause === "room" ? "room" : "failure", nowMs);
  }

  /** Every member keeps records until the anchor has them, so all are told. */
  #answerMesh(sender: Peer, nowMs: number): void {
    const { tenure, peers, connections, simulation, writes } = this.#context;
    const answer = wire.encodeFromAnchor({ type: "stored", term: tenure.term, number: 0, tick: simulation.state.tick });
    this.#unwritten = peers.connected.map(({ participant }) => [connections.of(participant)!, answer]);
    writes.requestFor(sender.participant.player!, URGENT, nowMs);
  }

  #holds({ id }: Peer): boolean {
    return holdersOf(this.#context.tenure.placement).includes(id);
  }

  #log({ participant }: Peer, line: string, nowMs: number): void {
    if (nowMs - (this.#loggedAtMs.get(participant) ?? -Infinity) < LOG_EVERY_MS) return;
    this.#loggedAtMs.set(participant, nowMs);
    this.#context.log(`${this.#context.room.game.name}: ${line}`);
  }
}
