import type { Hello, LockstepCheck } from "../../core/protocol/messages.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import { clockRate } from "../../core/simulation/state.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Connection } from "../connections/connection.ts";
import type { Pacing } from "../pacing/pacing.ts";
import type { Attachment, Effects } from "../ports.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Seat } from "../room/seat.ts";
import { Backlog } from "./backlog.ts";
import { StatusTracker } from "./match-status.ts";
import type { CompletedTick, Replicator } from "./replicator.ts";
import { type Broadcast, Subscription } from "./subscription.ts";

/** Everything that goes out to clients. It keeps a backlog for each participant, and a subscription for each connection. */
export class Broadcaster {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #connections: ConnectionRegistry;
  readonly #replicator: Replicator;
  readonly #entropy: () => number;
  readonly #status: StatusTracker;
  readonly #backlogs = new Map<Participant, Backlog>();
  readonly #subscriptions = new Map<Participant, Subscription>();
  readonly #sends: Effects["sends"][number][] = [];
  /** Names this run of ticks. It is random and not counted, since the write that counted it could be lost. */
  #epoch: number;
  #due: "nobody" | "newcomers" | "everyone" = "nobody";

  constructor(
    simulation: Simulation,
    room: Room,
    connections: ConnectionRegistry,
    replicator: Replicator,
    entropy: () => number,
  ) {
    this.#simulation = simulation;
    this.#room = room;
    this.#connections = connections;
    this.#replicator = replicator;
    this.#entropy = entropy;
    this.#status = new StatusTracker(simulation, room);
    this.#epoch = entropy() >>> 0;
    for (const seat of room.people) if (seat.hasArrived) this.#backlogs.set(seat, new Backlog(seat));
  }

  isSubscribed(participant: Participant): boolean {
    return this.#subscriptions.has(participant);
  }

  /** A client that names the last tick it had in this epoch is sent the events since. One from another epoch gets all. */
  subscribe(connection: Connection, { capabilities }: Attachment, resume?: Hello["resume"]): void {
    const participant = connection.participant!;
    const backlog = this.#backlogs.get(participant) ?? new Backlog(participant instanceof Seat ? participant : null);
    const [epoch, tick] = resume ?? [this.#epoch, Infinity];
    if (epoch === this.#epoch) backlog.acknowledge(tick);
    backlog.markUnsent();
    const stream = this.#replicator.openStream(backlog, epoch === this.#epoch ? tick : Infinity);
    this.#backlogs.set(participant, backlog);
    this.#subscriptions.set(participant, new Subscription(connection, backlog, stream, capabilities));
    if (this.#due === "nobody") this.#due = "newcomers";
  }

  unsubscribe(participant: Participant): void {
    this.#subscriptions.delete(participant);
    this.#replicator.closeStream?.(this.#backlogs.get(participant)!);
  }

  /** Drops the backlog of a participant who has left. */
  forget(participant: Participant): void {
    this.#backlogs.delete(participant);
  }

  acknowledge(participant: Participant, tick: number): void {
    this.#backlogs.get(participant)!.acknowledge(tick);
  }

  /** Takes a lockstep client's hashes. Returns a line for the author's log, if there is one. */
  check(participant: Participant, check: LockstepCheck): string | null {
    return this.#subscriptions.get(participant)!.stream.check?.(check) ?? null;
  }

  ticked(tick: CompletedTick, nowMs: number): void {
    const { finishedRounds } = tick.outcome;
    if (finishedRounds.length > 0)
      for (const backlog of this.#backlogs.values()) backlog.addFinishedRounds(finishedRounds);
    const overflowed = this.#replicator.ticked(tick, this.#backlogs.values());
    for (const { connection, backlog } of overflowed.length > 0 ? this.#subscriptions.values() : []) {
      if (overflowed.includes(backlog))
        this.#connections.close(connection, "too_slow", "This client fell too far behind the match's events.", nowMs);
    }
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
      welcome: () => ({ id: constants.id, epoch: this.#epoch, options }),
      entropy: this.#entropy,
    };
    for (const { id, participant, flow } of this.#connections.all) {
      const subscription = participant && this.#subscriptions.get(participant);
      if (!subscription || !(toEveryone || subscription.needsWelcome)) continue;
      if (!this.#mayReceive(subscription.backlog.seat) || flow.isBlocked(nowMs)) continue;
      const bytes = subscription.nextMessage(broadcast);
      if (bytes) this.#sends.push([id, bytes]);
    }
  }

  /** Sends one connection a text frame. */
  sendText({ id }: Connection, text: string): void {
    this.#sends.push([id, text]);
  }

  /** Sends every client a new welcome and a whole snapshot, because their baselines are no longer valid. */
  welcomeAgain(): void {
    for (const { connection } of this.#subscriptions.values()) connection.rejoin();
  }

  /** The ticks after this one were taken back, so a new epoch begins. */
  rollBack(tick: number): void {
    for (const backlog of this.#backlogs.values()) backlog.rollBack(tick);
    this.#epoch = this.#entropy() >>> 0;
    this.welcomeAgain();
  }

  takeSends(): Effects["sends"] {
    return this.#sends.splice(0);
  }

  /** A newcomer's first frame waits until its arrival is stored, and until its `join` has run in a tick. */
  #mayReceive(seat: Seat | null): boolean {
    return !seat || (seat.isArrivalStored && (seat.isInRoster || this.#room.lifecycle.ended !== null));
  }
}
