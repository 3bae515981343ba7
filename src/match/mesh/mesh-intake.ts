import { BitReader, malformed } from "../../core/codec/bits.ts";
import { RECORDED_HASH, shortHash } from "../../core/formats/segment.ts";
import { MAX_PENDING_COMMANDS } from "../../core/protocol/messages.ts";
import type { PeerId } from "../../core/protocol/peer/anchor-messages.ts";
import { readRecord } from "../../core/protocol/record-codec.ts";
import { fits } from "../../core/replay/check-values.ts";
import { type Envelope, commitment } from "../../core/simulation/sealed/round.ts";
import { hashState } from "../../core/simulation/state-hash.ts";
import type { IntakeContext } from "../anchor/checkpoint-intake.ts";
import { type Peer, type PeerDirectory, isSeated, nameOf } from "../anchor/peer-directory.ts";
import { holdersOf } from "../anchor/placement.ts";
import type { Tenure } from "../anchor/tenure.ts";
import { aliasOf } from "../carry/alias.ts";
import { type Checkpoint, lastTickOf } from "../carry/checkpoint.ts";
import type { Broadcaster } from "../replication/broadcaster.ts";
import type { Seat } from "../room/seat.ts";
import { chooseLog } from "./choose-log.ts";
import { CHECKPOINT_SENDERS, windowTicksOf } from "./limits.ts";
import { type Offer, after, endOf, offerOf } from "./offer.ts";

/** The pages' clocks may run this much too fast. It bounds the ticks that a page can make the anchor run. */
const MAX_CLOCK_RATE = 1.2;

export interface MeshContext extends IntakeContext {
  readonly broadcaster: Broadcaster;
  readonly peers: PeerDirectory;
  readonly tenure: Tenure;
}

/**
 * Takes a mesh's play into the anchor. It trusts no page's state, and no one page's records: it compares the players'
 * logs, and runs the records itself. What it holds is only in memory, since pages send it again after a crash.
 */
export class MeshIntake {
  readonly #context: MeshContext;
  /** Each player's newest periodic checkpoint, and each one's last. */
  readonly #periodic = new Map<Peer, Offer>();
  readonly #finals = new Map<Peer, Offer>();
  /** Whom each player was waiting for when it stopped. */
  readonly #suspects = new Map<Peer, PeerId>();

  constructor(context: MeshContext) {
    this.#context = context;
  }

  /** Whether the rules have seen every seat come and go. Only the edge can show them, so a mesh needs this throughout. */
  get isRosterCurrent(): boolean {
    const { room, simulation } = this.#context;
    const seats = room.seats.filter(({ hasArrived }) => hasArrived);
    return seats.length === simulation.state.roster.length && seats.every(({ isInRoster }) => isInRoster);
  }

  /** Whether no more last checkpoints are worth waiting for. One player who has gone, or whom all others miss, is not. */
  get hasAllFinals(): boolean {
    const [missing, ...more] = this.#players.filter((peer) => !this.#finals.has(peer));
    if (!missing) return this.#finals.size > 0;
    if (more.length > 0 || this.#finals.size === 0) return false;
    const isSuspected = [...this.#finals.keys()].every((peer) => this.#suspects.get(peer) === missing.id);
    return isSuspected || (!missing.participant.isConnected && !this.#context.room.recovery.hasStranded);
  }

  suspect(by: Peer, suspect: PeerId): void {
    this.#suspects.set(by, suspect);
  }

  /** Takes a player's checkpoint. Returns whether the anchor's own tick has moved on. Throws `"bad_message"`. */
  take(peer: Peer, checkpoint: Checkpoint, isFinal: boolean, nowMs: number): boolean {
    const { simulation, room, tenure } = this.#context;
    const { state } = simulation;
    if (!isSeated(peer)) malformed("A spectator sent a checkpoint.");
    if (checkpoint.afterTick > state.tick)
      malformed(`A checkpoint begins after tick ${state.tick}, the anchor's last.`);
    // An honest page's clock may be at fault, so it is not closed for this.
    if (lastTickOf(checkpoint) > this.#latestTick(nowMs))
      return this.#distrust(`${nameOf(peer.participant)} sent ticks that cannot have come yet`, nowMs);
    const offer = offerOf(room.game, state, checkpoint);
    if (isFinal) {
      this.#finals.set(peer, offer);
      // A seat whose commands are waiting outlasts the leave that may follow.
      peer.participant.commands!.receive(offer.parting, 0);
      tenure.recall("room", nowMs);
    }
    if (tenure.recallEndMs !== null || endOf(offer) <= state.tick) return false;
    this.#periodic.set(peer, offer);
    const matching = [...this.#periodic.values()].filter((other) => endOf(other) === endOf(offer));
    if (matching.length < Math.min(CHECKPOINT_SENDERS, this.#players.length)) return false;
    const { log, differ } = this.#choose(matching);
    const numbersOf = ({ participants }: Offer): string => participants.map(({ lastCommand }) => lastCommand).join();
    if (differ || numbersOf(matching[0]!) !== numbersOf(matching.at(-1)!))
      return this.#distrust("two players' checkpoints differ", nowMs);
    this.#periodic.clear();
    this.#run(log, matching, nowMs);
    return true;
  }

  /** The term is ending. Runs the ticks that the players' last checkpoints have, and then any parting commands. */
  settle(nowMs: number): void {
    const { simulation, room, executor } = this.#context;
    const finals = [...this.#finals];
    const offers = finals.map(([, offer]) => offer).filter((offer) => endOf(offer) >= simulation.state.tick);
    for (const held of [this.#periodic, this.#finals, this.#suspects]) held.clear();
    if (offers.length > 0 && !room.lifecycle.ended) {
      const { log, differ } = this.#choose(offers);
      if (differ) this.#distrust("the players' logs differ", nowMs);
      this.#run(log, offers, nowMs);
    }
    const parted = finals.filter(([peer, { parting }]) => parting.length > 0 && this.#players.includes(peer));
    for (const [{ participant }, { parting }] of parted) {
      const commands = participant.commands!;
      commands.clear();
      commands.receive(parting.slice(0, MAX_PENDING_COMMANDS - commands.toStored().refusals.length), 0);
    }
    const commandsOf = parted.map(([{ participant }]) => participant as Seat).filter(({ commands }) => commands.next);
    executor.runLastCommands(commandsOf, nowMs);
  }

  /** The members who still have their seats and their pages. */
  get #players(): Peer[] {
    const { tenure, peers } = this.#context;
    return holdersOf(tenure.placement)
      .flatMap((id) => peers.withId(id) ?? [])
      .filter(isSeated);
  }

  #latestTick(nowMs: number): number {
    const { game } = this.#context.room;
    const { atMs, tick } = this.#context.tenure.since;
    return tick + (MAX_CLOCK_RATE * (nowMs - atMs) * game.tickRate) / 1000 + windowTicksOf(game);
  }

  #choose(offers: readonly Offer[]): { log: Offer; differ: boolean } {
    const { simulation, room } = this.#context;
    const logs = offers.map((offer) => after(offer, simulation.state.tick));
    return chooseLog(logs, windowTicksOf(room.game));
  }

  /** The numbers come first, since a kick or the end may follow in these ticks. */
  #run({ records, hash, participants }: Offer, offers: readonly Offer[], nowMs: number): void {
    const { simulation, room, executor, broadcaster } = this.#context;
    for (const seat of room.seats) {
      const progress = participants.find(({ alias }) => alias === aliasOf(seat));
      const { stream, lastRun } = seat.commands;
      if (progress?.stream === stream && progress.lastCommand >= lastRun) seat.commands.adopt(progress);
    }
    try {
      for (const bytes of records) {
        if (room.lifecycle.ended) return;
        executor.execute({ record: readRecord(new BitReader(bytes)), senders: [], ranElsewhere: true }, nowMs);
      }
    } catch (error) {
      return executor.endOnError(error, nowMs);
    }
    if (room.lifecycle.ended) return;
    if (records.length > 0 && shortHash(hashState(simulation.state, RECORDED_HASH)) !== hash)
      this.#distrust("the pages' state is not what their records give. Run checkDeterminism on the replay", nowMs);
    for (const seat of room.seats) this.#keepUnrevealed(seat, offers);
    // Events from before this have reached every member, so they need not be kept for their return.
    const oldTick = simulation.state.tick - 2 * windowTicksOf(room.game);
    for (const one of room.participants) if (one.isConnected) broadcaster.acknowledge(one, oldTick);
  }

  /** Only the page that played a bot has its sealed moves. Each is kept if it is the one that the state has the hash of. */
  #keepUnrevealed(seat: Seat, offers: readonly Offer[]): void {
    const { state, constants, rules } = this.#context.simulation;
    const offered = offers.flatMap(({ participants }) => participants.filter(({ alias }) => alias === aliasOf(seat)));
    const isCommitted = ([number, salt, payload]: Envelope): boolean => {
      const round = state.rounds.find((open) => open.round === number);
      const type = round && rules.game.layout.commands[round.command]!.type;
      const hash = type && fits(type, payload) && commitment(constants.id, number, seat.number, salt, type, payload);
      return round?.commits.some(([whose, text]) => whose === seat.number && text === hash) ?? false;
    };
    const envelopes = [seat, ...offered].flatMap(({ unrevealed }) => Object.values(unrevealed)).filter(isCommitted);
    seat.keepUnrevealed(Object.fromEntries(envelopes.map((envelope) => [envelope[0], envelope])));
  }

  #distrust(problem: string, nowMs: number): false {
    const { room, tenure } = this.#context;
    this.#context.log(`${room.game.name}: the mesh has moved to the edge for good, because ${problem}.`);
    tenure.recall("distrust", nowMs);
    return false;
  }
}
