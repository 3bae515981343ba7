import type { StoredRoom, StoredUndelivered } from "../../core/formats/stored-room.ts";
import type { Hello, LockstepCheck } from "../../core/protocol/messages.ts";
import { asJson } from "../../core/schema/json.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import { clockRate } from "../../core/simulation/state.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Connection } from "../connections/connection.ts";
import { restingInput } from "../inputs/resting-input.ts";
import type { Pacing } from "../pacing/pacing.ts";
import type { Attachment, Effects } from "../ports.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Seat } from "../room/seat.ts";
import { Backlog } from "./backlog.ts";
import { EventLog } from "./event-log.ts";
import { StatusTracker } from "./match-status.ts";
import type { CompletedTick, Desync, Replicator } from "./replicator.ts";
import { seatsWhere } from "./seat-set.ts";
import { type Broadcast, Subscription } from "./subscription.ts";
import { restoreUndelivered, storeUndelivered } from "./undelivered.ts";
import { WholeStateBudget } from "./whole-state-budget.ts";

/** Everything that goes out to clients. It keeps a backlog for each participant, and a subscription for each connection. */
export class Broadcaster {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #connections: ConnectionRegistry;
  readonly #replicator: Replicator;
  readonly #entropy: () => number;
  readonly #status: StatusTracker;
  readonly #log = new EventLog();
  readonly #wholeStates = new WholeStateBudget();
  readonly #backlogs = new Map<Participant, Backlog>();
  readonly #subscriptions = new Map<Participant, Subscription>();
  readonly #sends: Effects["sends"][number][] = [];
  readonly #attachments: Effects["attachments"][number][] = [];
  /** Names this run of ticks. It is random and not counted, since the write that counted it could be lost. */
  #epoch: number;
  /** The tick at which this epoch began. Earlier epochs share the ticks up to it. */
  #epochTick: number;
  #due: "nobody" | "newcomers" | "everyone" = "nobody";
  #nextWelcomeMs = Infinity;

  constructor(
    simulation: Simulation,
    room: Room,
    connections: ConnectionRegistry,
    replicator: Replicator,
    entropy: () => number,
    undelivered?: StoredUndelivered,
  ) {
    this.#simulation = simulation;
    this.#room = room;
    this.#connections = connections;
    this.#replicator = replicator;
    this.#entropy = entropy;
    this.#status = new StatusTracker(simulation, room);
    this.#epoch = entropy() >>> 0;
    this.#epochTick = simulation.state.tick;
    const acknowledged = restoreUndelivered(undelivered, simulation.rules.game.layout, this.#log);
    room.participants.forEach((one, place) => {
      const tick = acknowledged[place] ?? undefined;
      const hasBacklog = one instanceof Seat ? one.hasArrived && !one.isBot : tick !== undefined;
      if (hasBacklog) this.#backlogs.set(one, this.#newBacklog(one, tick));
    });
  }

  /** When a welcome that is waiting for the budget may go. */
  get nextWelcomeMs(): number {
    return this.#nextWelcomeMs;
  }

  /** About how much memory the events take that someone has yet to acknowledge. */
  get eventLogBytes(): number {
    return this.#log.bytes;
  }

  isSubscribed(participant: Participant): boolean {
    return this.#subscriptions.has(participant);
  }

  /** A client that names the last tick that it had is sent the events since. A new page starts from now. */
  subscribe(connection: Connection, attachment: Attachment, resume?: Hello["resume"]): void {
    const participant = connection.participant!;
    const backlog = this.#backlogs.get(participant) ?? this.#newBacklog(participant);
    const { tick } = this.#simulation.state;
    const isSameEpoch = resume?.[0] === this.#epoch;
    if (connection.state === "resumed") {
      // What this socket was sent since its last receipt may never arrive, so it stays unacknowledged.
      backlog.acknowledge(Math.min(attachment.acknowledgedTick ?? -1, tick));
      backlog.resendAfter(attachment.sentTick ?? tick);
    } else if (resume) {
      backlog.acknowledge(Math.min(resume[1], isSameEpoch ? tick : this.#epochTick));
      backlog.resendAfter(backlog.acknowledgedTick);
    } else {
      backlog.acknowledge(tick);
      backlog.markSent(tick);
    }
    const stream = this.#replicator.openStream(
      backlog,
      attachment.capabilities ?? [],
      isSameEpoch ? resume[1] : Infinity,
    );
    this.#backlogs.set(participant, backlog);
    this.#subscriptions.set(participant, new Subscription(connection, backlog, stream, attachment));
    if (this.#due === "nobody") this.#due = "newcomers";
  }

  unsubscribe(participant: Participant): void {
    this.#subscriptions.delete(participant);
    const backlog = this.#backlogs.get(participant);
    if (backlog) this.#replicator.closeStream(backlog);
  }

  /** Keeps events from now on for a participant who may connect later. */
  track(participant: Participant): void {
    if (!this.#backlogs.has(participant)) this.#backlogs.set(participant, this.#newBacklog(participant));
  }

  /** Drops the backlog of a participant who has left. */
  forget(participant: Participant): void {
    this.#backlogs.delete(participant);
  }

  acknowledge(participant: Participant, tick: number): void {
    this.#backlogs.get(participant)?.acknowledge(tick);
  }

  /** Measures each player's round trip. */
  sendProbes(nowMs: number): void {
    const { layout } = this.#simulation.rules.game;
    for (const seat of this.#room.seats)
      this.#subscriptions.get(seat)?.sendProbe(layout, this.#entropy, nowMs, this.#sends);
  }

  /** Takes a lockstep client's hashes. Returns a desync once the client has said where it was. */
  check(participant: Participant, check: LockstepCheck): Desync | null {
    return this.#subscriptions.get(participant)!.stream.check?.(check) ?? null;
  }

  ticked({ record, outcome: { events, births, finishedRounds } }: CompletedTick, nowMs: number): void {
    const { tick } = this.#simulation.state;
    this.#replicator.ticked?.(record);
    this.#log.addRounds(tick, nowMs, finishedRounds);
    this.#log.addBirths(tick, births);
    if (events.length === 0) return;
    const backlogs = [...this.#backlogs.values()];
    const listeners = backlogs.filter(({ isListening }) => isListening);
    const unjoined = seatsWhere(backlogs, ({ isListening }) => !isListening);
    this.#log.addEvents(tick, nowMs, this.#replicator.address(events, listeners), unjoined);
  }

  /** The next `broadcast` goes to everyone, even while the match is ticking. */
  markSendDue(): void {
    this.#due = "everyone";
  }

  /** Makes at most one message for each connection. Between a ticking match's sends, only newcomers get one. */
  broadcast(pacing: Pacing, minInputEvery: number, nowMs: number): void {
    const { clock } = pacing;
    const toEveryone = this.#due === "everyone" || !clock;
    if (!toEveryone && this.#due === "nobody") return;
    if (toEveryone) this.#due = "nobody";
    const { state, rules, constants, options } = this.#simulation;
    const broadcast: Broadcast = {
      nowMs,
      tick: state.tick,
      layout: rules.game.layout,
      status: this.#status.refresh(clock !== null, minInputEvery),
      clock,
      playSeconds: () => (state.clock + pacing.clockSinceLastTick(nowMs)) / clockRate(rules),
      welcome: (seat) => {
        const input = restingInput(rules.game, seat?.isInRoster ? state.inputs[seat.number] : null);
        const isNeutral = input === rules.game.layout.input.initial;
        return { id: constants.id, epoch: this.#epoch, options: asJson(options), input: isNeutral ? undefined : input };
      },
      entropy: this.#entropy,
      wholeStates: this.#wholeStates,
    };
    this.#nextWelcomeMs = Infinity;
    for (const { participant, flow } of this.#connections.all) {
      const subscription = participant && this.#subscriptions.get(participant);
      if (!subscription || !(toEveryone || subscription.needsWelcome)) continue;
      if (!this.#mayReceive(subscription.backlog.seat) || flow.isBlocked(nowMs)) continue;
      const dueMs = subscription.needsWelcome ? this.#wholeStates.dueMs(subscription.backlog) : nowMs;
      if (dueMs > nowMs) this.#nextWelcomeMs = Math.min(this.#nextWelcomeMs, dueMs);
      else subscription.sendNext(broadcast, this.#sends);
    }
    if (!clock) this.#updateAttachments();
    if (toEveryone && !this.#log.isEmpty) this.#trimLog();
  }

  /** Sends one connection a text frame. */
  sendText({ id }: Connection, text: string): void {
    this.#sends.push([id, text]);
  }

  /** Sends every client a new welcome and a whole snapshot, because their baselines are no longer valid. */
  welcomeAgain(): void {
    for (const { connection } of this.#subscriptions.values()) connection.rejoin();
  }

  /** The ticks after this one were taken back, or may have run elsewhere, so a new epoch begins. */
  rollBack(tick: number): void {
    this.#log.rollBack(tick);
    for (const backlog of this.#backlogs.values()) backlog.rollBack(tick);
    this.#epoch = this.#entropy() >>> 0;
    this.#epochTick = tick;
    this.welcomeAgain();
  }

  takeSends(): Effects["sends"] {
    return this.#sends.splice(0);
  }

  takeAttachments(): Effects["attachments"] {
    return this.#attachments.splice(0);
  }

  /** The events and finished rounds that someone has yet to acknowledge. */
  toStored(): Pick<StoredRoom, "undelivered"> {
    const backlogs = this.#room.participants.map((one) => this.#backlogs.get(one));
    const undelivered = storeUndelivered(this.#log, this.#simulation.rules.game.layout, backlogs);
    return undelivered ? { undelivered } : {};
  }

  #newBacklog(participant: Participant, acknowledgedTick?: number): Backlog {
    const seat = participant instanceof Seat ? participant : null;
    return new Backlog(seat, this.#log, this.#simulation.state.tick, acknowledgedTick);
  }

  /** A match that is not ticking may hibernate, and then only a socket's attachment says how far its client has got. */
  #updateAttachments(): void {
    for (const subscription of this.#subscriptions.values()) {
      const attachment = subscription.takeAttachment();
      if (attachment) this.#attachments.push([subscription.connection.id, attachment]);
    }
  }

  #trimLog(): void {
    let acknowledgedTick = Infinity;
    let roundsTick = Infinity;
    for (const backlog of this.#backlogs.values()) {
      acknowledgedTick = Math.min(acknowledgedTick, backlog.acknowledgedTick);
      roundsTick = Math.min(roundsTick, backlog.roundsTick, backlog.acknowledgedTick);
    }
    this.#log.trim(acknowledgedTick, roundsTick);
  }

  /** A player's first frame waits until their arrival or return is stored, and until their `join` has run in a tick. */
  #mayReceive(seat: Seat | null): boolean {
    if (!seat) return true;
    const { policy, lifecycle } = this.#room;
    const isStored = policy.storesReturns ? seat.isStoredAsConnected : seat.isArrivalStored;
    return isStored && (seat.isInRoster || lifecycle.ended !== null);
  }
}
