import { messageOf } from "../../../src/core/errors.ts";
import type { Rules } from "../../../src/core/game/rules.ts";
import { encodeHello } from "../../../src/core/protocol/client-codec.ts";
import { HELLO, LEAVE, type NumberedCommand, PACKET } from "../../../src/core/protocol/messages.ts";
import { decodeHello, decodePacket } from "../../../src/core/protocol/server-codec.ts";
import type { Simulation } from "../../../src/core/simulation/simulation.ts";
import type { Carry } from "../../../src/match/carry/carry.ts";
import type { Checkpoint } from "../../../src/match/carry/checkpoint.ts";
import type { PendingTick } from "../../../src/match/inputs/tick-record-builder.ts";
import type { PacingContext } from "../../../src/match/pacing/pacing.ts";
import type { ConnectionId } from "../../../src/match/ports.ts";
import { Spectator } from "../../../src/match/room/seat.ts";
import { MatchRunner } from "../../../src/runtime/match-runner.ts";
import type { Clock, RunnerPorts } from "../../../src/runtime/ports.ts";
import type { Channel } from "../links/channel.ts";
import type { PlayEnd, PlayListener } from "../play/ends.ts";
import { CheckpointPlan } from "./checkpoint-plan.ts";
import { Exchange } from "./exchange.ts";
import { START_MS, silenceMsOf } from "../../../src/match/mesh/limits.ts";
import { LineUp, type Member } from "./line-up.ts";
import { MeshPacing } from "./mesh-pacing.ts";
import { OwnSocket } from "./own-socket.ts";
import { WitnessedWrites } from "./witnessed-writes.ts";

export interface MeshSetup {
  readonly rules: Rules;
  readonly clock: Clock;
  entropy(): number;
  /** The match as the anchor handed it over, which is the same for all. */
  readonly rows: ReadonlyMap<string, Uint8Array>;
  readonly self: number;
  /** They are fixed for this term. Any other seat is a bot's, or its player is absent. */
  readonly members: readonly Member[];
}

/**
 * Why the anchor must take the match back.
 *
 * - `silent`: a player's parts, or their agreement, have not come.
 * - `differs`: a player ran other ticks than this page or sent nonsense, or a rule threw. A new mesh would do no better.
 * - `room`: a command or a rule changes the room, or a player is leaving.
 * - `ended`: the rules have ended the match.
 * - `full`: the anchor lacks as many records as a checkpoint can hold.
 */
export type Trouble = "silent" | "differs" | "room" | "ended" | "full";

export interface MeshListener {
  /** It is called at most once for each kind. */
  trouble(kind: Trouble, peer?: number): void;
  log(line: string): void;
  /** The anchor should be sent `checkpoint()`, which ends at the same tick on every member. */
  checkpointDue(): void;
  /** The channel to that member has closed. */
  lost(peer: number): void;
}

/**
 * One page's part in a mesh, for one term. It runs an Authority of its own, which serves this page's Session alone, and
 * whose ticks are merged from every player's parts. Every member's Authority runs the same ticks, and none leads.
 */
export class MeshMember {
  readonly #setup: MeshSetup;
  readonly #listener: MeshListener;
  readonly #alias: string;
  readonly #joinedAtMs: number;
  readonly #socket = new OwnSocket();
  readonly #runner: MatchRunner;
  readonly #carry: Carry;
  readonly #writes: WitnessedWrites;
  readonly #plan: CheckpointPlan;
  readonly #troubles = new Set<Trouble>();
  #exchange!: Exchange;
  #pacing!: MeshPacing;
  #timer: { readonly atMs: number; cancel(): void } | null = null;
  #isPolling = false;
  #isStopped = false;

  constructor(setup: MeshSetup, listener: MeshListener) {
    const { rules, rows, self, members } = setup;
    this.#setup = setup;
    this.#listener = listener;
    this.#joinedAtMs = setup.clock.now();
    const settings = {
      replayKeepMs: Infinity,
      entropy: () => setup.entropy(),
      isOnPage: true,
      createPacing: (context: PacingContext) => this.#createPacing(context),
    };
    this.#runner = MatchRunner.restore(rules, settings, rows, this.#ports());
    const { room, carry } = this.#runner.authority.inside;
    const alias = (this.#alias = members.find(({ peer }) => peer === self)!.alias);
    if (!room.participantWith(alias)) room.adopt(new Spectator({ player: alias, token: alias, awaySinceMs: 0 }));
    this.#carry = carry!;
    this.#writes = new WitnessedWrites(this.#exchange.agreement);
    this.#plan = new CheckpointPlan(rules.game.tickRate, this.#carry.tick);
    this.#pollAt(0);
  }

  get simulation(): Simulation {
    return this.#runner.authority.inside.simulation;
  }

  /** Whether a lone player's command or commit waits for a checkpoint to be stored. */
  get awaitsAnchor(): boolean {
    return this.#writes.awaitsAnchor;
  }

  /** A player whose part is long overdue, though perhaps not yet long enough to be trouble. */
  get awaitedPeer(): number | undefined {
    return this.#peerSilentFor(silenceMsOf(this.#setup.rules.game) / 2);
  }

  /** The size of the parts that this page keeps for the others. */
  get heldBytes(): number {
    return this.#exchange.heldBytes;
  }

  /** Takes the channel to another member. It may come late, and again after a link was lost. */
  attach(peer: number, channel: Channel): void {
    if (this.#isStopped) return channel.close();
    this.#exchange.attach(peer, channel);
    this.#pollAt(0);
  }

  /** For this page's own Session. Its hello gets this member's alias, whatever token it names. */
  connect(listener: PlayListener): PlayEnd {
    const id = this.#socket.open(listener);
    const tell = (event: () => void): void => {
      if (this.#pacing.isOver) return this.#socket.drop(id);
      event();
      this.#pollAt(this.#dueMs);
    };
    tell(() => this.#runner.open(id));
    return {
      send: (data) => tell(() => this.#receive(id, data)),
      close: () => {
        this.#socket.drop(id);
        tell(() => this.#runner.closed(id));
      },
    };
  }

  /** The confirmed records after that tick, or since the anchor's, and each seat's command numbers at their end. */
  checkpoint(afterTick?: number): Checkpoint {
    return { ...this.#carry.checkpoint({ room: true }, afterTick), ending: undefined };
  }

  /** Forgets the records up to that tick. */
  anchorHas(tick: number): void {
    for (const keeper of [this.#carry, this.#plan, this.#writes]) keeper.anchorHas(tick);
    this.#pollAt(this.#dueMs);
  }

  /** After `stop`: this player's commands that have not run. */
  takeUnconfirmed(): NumberedCommand[] {
    return this.#pacing.own?.takeUnconfirmed() ?? [];
  }

  stop(isParting = false): void {
    this.#isStopped = true;
    this.#timer?.cancel();
    this.#pacing.halt();
    this.#exchange.close(isParting);
    this.#socket.hangUp();
  }

  /** Times count from when this member joined, so that they are short in a datagram and say nothing of the page. */
  get #nowMs(): number {
    return this.#setup.clock.now() - this.#joinedAtMs;
  }

  /** Only the anchor frees a seat, or runs a shared screen's commands. */
  #receive(id: ConnectionId, data: Uint8Array | string): void {
    const { screen, game } = this.#runner.authority.inside.room;
    if (typeof data === "string") return this.#runner.receive(id, data);
    if (data[0] === LEAVE) return;
    const commands =
      data[0] === PACKET && screen?.token === this.#alias ? decodePacket(game.layout, data).commands : [];
    if (commands.some(({ number }) => number > screen!.commands.lastRun)) return this.#pacing.leaveToEdge();
    this.#runner.receive(id, data[0] === HELLO ? encodeHello({ ...decodeHello(data), token: this.#alias }) : data);
  }

  #createPacing(context: PacingContext): MeshPacing {
    const { self, members, rules } = this.#setup;
    const { state } = context.simulation;
    const lineUp = new LineUp(members, state, context.room);
    this.#exchange = new Exchange(
      { game: rules.game, lineUp, members, self, startTick: state.tick, nowMs: () => this.#nowMs },
      {
        received: () => this.#poll(),
        differs: (peer, problem) => this.#differs(peer, problem),
        parted: (peer) => this.#halt("room", peer),
        lost: (peer) => this.#listener.lost(peer),
      },
    );
    return (this.#pacing = new MeshPacing(context, lineUp, this.#exchange, self, (tick) => this.#ran(tick)));
  }

  #ran({ record, senders }: PendingTick): void {
    const { tick } = this.#carry;
    if (senders.some(Boolean)) this.#writes.commandRan(tick);
    if (this.#plan.add(tick, record)) this.#listener.checkpointDue();
    if (this.#plan.isFull) this.#pacing.halt();
  }

  /** The runner sets no timer, because `#poll` wakes it. */
  #ports(): RunnerPorts {
    const { clock, rules } = this.#setup;
    return {
      clock: { now: () => this.#nowMs, setTimer: (run, atMs) => clock.setTimer(run, atMs + this.#joinedAtMs) },
      scheduler: { permit: () => "run", plan: () => Infinity },
      storage: { write: (_, onStored) => this.#beginWrite(onStored), erase() {} },
      sockets: this.#socket,
      services: {
        publishListing() {},
        deliverReport() {},
        log: (line) => this.#listener.log(line),
        crashed: (error) => {
          this.#listener.log(`${rules.game.name}: this page cannot run the mesh: ${messageOf(error)}`);
          this.#halt("differs");
        },
      },
    };
  }

  #beginWrite(onStored: () => void): void {
    if (this.#pacing.isOver) return;
    this.#writes.begin(this.#runner.authority.inside.writes.holdsSends, this.#nowMs, onStored);
    if (this.awaitsAnchor) this.#listener.checkpointDue();
  }

  get #isWriteAgreed(): boolean {
    return this.#writes.isAgreed && !this.#pacing.isOver;
  }

  get #dueMs(): number {
    if ((this.#socket.hasWaiting && !this.#pacing.isOver) || this.#isWriteAgreed) return 0;
    return Math.min(this.#pacing.dueMs, this.#exchange.sendAtMs);
  }

  #pollAt(atMs: number): void {
    if (this.#isStopped || atMs >= (this.#timer?.atMs ?? Infinity)) return;
    this.#timer?.cancel();
    const fire = (): void => {
      this.#timer = null;
      this.#poll();
    };
    // A whole millisecond, so that the clock has surely reached it whatever is lost to rounding.
    const delayMs = Math.max(0, Math.ceil(atMs - this.#nowMs));
    this.#timer = { atMs, cancel: this.#setup.clock.setTimer(fire, this.#setup.clock.now() + delayMs) };
  }

  /** Does all that is due. Datagrams call it too, so a hidden tab, whose timers are slow, still keeps up. */
  #poll(): void {
    if (this.#isStopped || this.#isPolling) return;
    this.#isPolling = true;
    try {
      const { timing } = this.#pacing;
      const [otherOriginMs] = this.#exchange.originsMs;
      // A player who has started has heard from everyone.
      if (otherOriginMs !== undefined || this.#exchange.unheardPeer === undefined)
        timing.start(this.#clampOrigin(otherOriginMs));
      if (this.#isWriteAgreed) this.#writes.finish();
      if (this.#pacing.dueMs <= this.#nowMs) this.#runner.wake();
      this.#exchange.sendIfDue(timing.originMs);
      this.#reportTrouble();
      // Once no more ticks run, the edge tells the Session the rest, when it has settled which ticks count.
      if (!this.#pacing.isOver) this.#socket.deliver();
    } finally {
      this.#isPolling = false;
      this.#pollAt(this.#dueMs);
    }
  }

  /** Another player's word can move this member's start only so far back, and never forward. */
  #clampOrigin(originMs = Infinity): number {
    return Math.min(this.#nowMs, Math.max(originMs, this.#nowMs - silenceMsOf(this.#setup.rules.game) / 2));
  }

  #reportTrouble(): void {
    const { room, simulation } = this.#runner.authority.inside;
    const pacing = this.#pacing;
    if (room.lifecycle.ended) return this.#halt(simulation.state.result ? "ended" : "differs");
    if (pacing.needsEdge) return this.#halt("room");
    if (this.#plan.isFull) return this.#halt("full");
    if (pacing.isOver) return;
    const silentPeer = this.#peerSilentFor(silenceMsOf(this.#setup.rules.game));
    if (silentPeer !== undefined) this.#tell("silent", silentPeer);
  }

  #peerSilentFor(silenceMs: number): number | undefined {
    const [exchange, nowMs] = [this.#exchange, this.#nowMs];
    const { timing } = this.#pacing;
    const tick = exchange.completeTick + 1;
    if (timing.originMs === null) return nowMs > START_MS + silenceMs ? exchange.unheardPeer : undefined;
    if (nowMs > timing.dueMs(tick) + silenceMs) return exchange.peerMissingAt(tick);
    return this.#writes.awaitedSince(nowMs - 2 * silenceMs);
  }

  #differs(peer: number, problem: string): void {
    const { rules, members } = this.#setup;
    const { seat } = members.find((member) => member.peer === peer)!;
    if (!this.#troubles.has("differs"))
      this.#listener.log(`${rules.game.name}: the mesh cannot go on with seat ${seat}: ${problem}`);
    this.#halt("differs", peer);
  }

  #halt(kind: Trouble, peer?: number): void {
    this.#pacing.halt();
    this.#tell(kind, peer);
  }

  #tell(kind: Trouble, peer?: number): void {
    if (this.#troubles.has(kind)) return;
    this.#troubles.add(kind);
    this.#listener.trouble(kind, peer);
  }
}
