import { type HashedRecord, RECORDED_HASH, type Segment, shortHash } from "../../core/formats/segment.ts";
import type { RoomView } from "../../core/protocol/peer/anchor-messages.ts";
import { historyFrom } from "../../core/replay/rerun.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import { hashState } from "../../core/simulation/state-hash.ts";
import { entryOf } from "../../core/simulation/state.ts";
import { BRIEF_ABSENCE_MS } from "../inputs/tick-record-builder.ts";
import type { Journal } from "../persistence/journal.ts";
import { cutAt } from "../persistence/stretches.ts";
import type { Broadcaster } from "../replication/broadcaster.ts";
import type { Room } from "../room/room.ts";
import type { Participant } from "../room/seat.ts";
import type { TickExecutor } from "../tick-executor.ts";
import { MAX_FAILURE_LENGTH } from "./check-checkpoint.ts";
import { type Checkpoint, type RoomProgress, lastTickOf } from "./checkpoint.ts";
import { RoomMirror } from "./room-mirror.ts";
import { applyProgress } from "./room-progress.ts";

/** A standby keeps events for this long. By then a player has either had them, or has had the match recalled. */
const KEPT_EVENTS_SECONDS = 5;

const OWN_ALIASES = { aliasOf: ({ token }: Participant): string => token, keepsStreams: false };

export interface CarryContext {
  readonly simulation: Simulation;
  readonly room: Room;
  readonly journal: Journal;
  readonly broadcaster: Broadcaster;
  readonly executor: TickExecutor;
}

/**
 * The part of an Authority that only a page has. It begins by following another page's checkpoints, and runs ticks of its
 * own after `lead`. Either way it keeps the records that the anchor lacks.
 */
export class Carry {
  readonly #context: CarryContext;
  readonly #mirror: RoomMirror;
  #log: HashedRecord[] = [];
  /** The tick before the log's first record. */
  #logTick: number;
  #isLeading = false;
  /** While following: the last that was heard of the room and of the end. */
  #followed: { room?: RoomProgress | undefined; ending?: Checkpoint["ending"] } = {};
  #failure: Segment["failure"] = null;

  constructor(context: CarryContext) {
    this.#context = context;
    this.#mirror = new RoomMirror(context.room, context.broadcaster);
    this.#logTick = context.simulation.state.tick;
    context.journal.watch({
      appended: (entry) => this.#log.push(entry),
      concluded: (failure) => (this.#failure = failure),
      discarded: (tick) => this.#forgetAfter(tick),
    });
  }

  get tick(): number {
    return this.#context.simulation.state.tick;
  }

  /** The last tick that the anchor is known to have. */
  get anchorTick(): number {
    return this.#logTick;
  }

  get progress(): RoomProgress {
    return this.#mirror.progress;
  }

  get hasEnded(): boolean {
    return this.#context.room.lifecycle.ended !== null || this.#followed.ending !== undefined;
  }

  /** The records after that tick, or all that the anchor lacks. `parts` says what else goes with them. */
  checkpoint(parts: { state?: boolean; earlier?: boolean; room?: boolean }, afterTick = this.#logTick): Checkpoint {
    const { simulation, room } = this.#context;
    const { ended } = room.lifecycle;
    const from = Math.min(this.tick, Math.max(afterTick, this.#logTick));
    const failure = this.#failure && { ...this.#failure, message: this.#failure.message.slice(0, MAX_FAILURE_LENGTH) };
    return {
      afterTick: from,
      records: this.#log.slice(from - this.#logTick),
      state: parts.state ? simulation.state : undefined,
      earlier: parts.earlier ? cutAt(simulation.history).earlier : undefined,
      room: parts.room ? this.progress : undefined,
      ending: ended ? { result: ended.result, failure } : this.#followed.ending,
    };
  }

  /** Forgets the records up to that tick. */
  anchorHas(tick: number): void {
    this.#logTick += this.#log.splice(0, Math.max(0, tick - this.#logTick)).length;
  }

  showRoom(view: RoomView, nowMs: number): void {
    this.#mirror.show(view);
    this.update(nowMs);
    if (!this.#isLeading) this.#applyFollowedRoom(nowMs);
  }

  update(nowMs: number): void {
    this.#mirror.update(nowMs);
  }

  released(participant: Participant, kickMessage: string | null): void {
    this.#mirror.released(participant, kickMessage);
  }

  /**
   * Takes another page's checkpoint. The answer is `"same"` if this page now has that page's state, `"differs"` if the
   * records led it to another, and `"behind"` if it could not run them. Only a checkpoint with a state mends those two.
   */
  follow(checkpoint: Checkpoint, nowMs: number): "same" | "differs" | "behind" {
    const { simulation, journal, broadcaster, room } = this.#context;
    const { afterTick, records, state, earlier = [] } = checkpoint;
    const isSame = afterTick === this.tick && this.#run(records, nowMs);
    if (state) {
      if (this.tick !== state.tick) [this.#log, this.#logTick] = [[...records], afterTick];
      simulation.load(state, historyFrom(simulation.rules, state, earlier));
    }
    journal.begin(simulation.state);
    if (this.tick !== lastTickOf(checkpoint)) return "behind";
    this.#followed = { room: checkpoint.room ?? this.#followed.room, ending: checkpoint.ending };
    if (checkpoint.room) this.#applyFollowedRoom(nowMs);
    const oldTick = this.tick - KEPT_EVENTS_SECONDS * simulation.rules.game.tickRate;
    for (const one of room.participants) broadcaster.acknowledge(one, oldTick);
    return isSame || state ? "same" : "differs";
  }

  /** Makes this page the authority. Those who were playing are given a moment to say hello before they count as away. */
  lead(nowMs: number): void {
    const { simulation, room, broadcaster, executor } = this.#context;
    const { ending } = this.#followed;
    this.#isLeading = true;
    this.#followed = {};
    broadcaster.rollBack(this.tick);
    const away = room.seats.filter(({ presence }) => presence === "away");
    const playing = away.filter(({ number }) => entryOf(simulation.state.roster, number)?.connected);
    for (const seat of away) seat.setAwaySince(playing.includes(seat) ? nowMs : nowMs - BRIEF_ABSENCE_MS);
    room.recovery.moved(playing, nowMs);
    if (ending) executor.conclude(ending.result, nowMs, ending.failure);
  }

  /** Before this page stops: runs the leavers' last commands, and has the newest tick sent. */
  finish(nowMs: number): void {
    const { room, executor, broadcaster } = this.#context;
    const commandsOf = room.seats.filter(({ commands, presence }) => presence === "leaving" && commands.next);
    executor.runLastCommands(commandsOf, nowMs);
    broadcaster.markSendDue();
  }

  /** Returns whether every record ran, and the last gave the hash that it gave its sender. */
  #run(records: readonly HashedRecord[], nowMs: number): boolean {
    const { simulation, broadcaster } = this.#context;
    let isSame = true;
    try {
      for (const [record, hash] of records) {
        const before = simulation.state;
        broadcaster.ticked({ record, outcome: simulation.advance(record) }, nowMs);
        this.#log.push([record, hash]);
        isSame = shortHash(hashState(simulation.state, RECORDED_HASH, before)) === hash;
      }
    } catch {
      // The rules do not repeat themselves here. The sender's state will replace this one.
      return false;
    }
    return isSame;
  }

  #applyFollowedRoom(nowMs: number): void {
    const { room, simulation } = this.#context;
    const progress = this.#followed.room;
    if (!progress) return;
    this.#mirror.noteArrivals(progress, nowMs);
    applyProgress(room, progress, simulation.state.roster, OWN_ALIASES);
  }

  #forgetAfter(tick: number): void {
    this.#log.length = Math.max(0, tick - this.#logTick);
    this.#logTick = Math.min(this.#logTick, tick);
  }
}
