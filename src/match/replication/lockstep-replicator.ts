import { gameEffectOf } from "../../core/protocol/lockstep/game-effects.ts";
import {
  type Checkpoint,
  EVIDENCE_SECONDS,
  encodeCheckpoint,
  encodeRecords,
} from "../../core/protocol/lockstep/turn-codec.ts";
import type { Header, LockstepCheck } from "../../core/protocol/messages.ts";
import type { Simulation, TickOutcome } from "../../core/simulation/simulation.ts";
import type { State, TickRecord } from "../../core/simulation/state.ts";
import { addresses } from "../../core/simulation/stepper.ts";
import type { Connection } from "../connections/connection.ts";
import type { Member } from "../connections/member.ts";
import type { Replicator } from "./snapshot-replicator.ts";

/** As long as a client can be silent and still be connected. One further behind gets a checkpoint. */
const BACKLOG_SECONDS = 15;
/** A checkpoint is large, so a client that always differs, or claims to, gets one only this often. */
const REPAIR_EVERY_SECONDS = 1;
const MAX_FIELD_LENGTH = 200;

/** How one connection's copy of the simulation stands. */
interface Health {
  /** The first tick whose hash differed, until a repair is sent. */
  desyncTick: number | null;
  repairedAtTick: number;
  /** The tick that the last repair was for, until the client has named the field. */
  unexplainedTick: number | null;
}

/** Lockstep mode: everyone gets the same records, and reports hashes that the server checks against its own. */
export class LockstepReplicator implements Replicator {
  readonly #simulation: Simulation;
  readonly #backlog: { readonly record: TickRecord; readonly hash: number }[] = [];
  readonly #recent: State[] = [];
  /** This tick's bodies, by the tick that they start from. */
  readonly #bodies = new Map<number, Uint8Array>();
  readonly #health = new WeakMap<Connection, Health>();

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
  }

  ticked(record: TickRecord, { events }: TickOutcome, hash: number, members: Iterable<Member>): Member[] {
    const { state, rules } = this.#simulation;
    if (this.#backlog.push({ record, hash }) > BACKLOG_SECONDS * rules.game.tickRate) this.#backlog.shift();
    if (this.#recent.push(state) > EVIDENCE_SECONDS * rules.game.tickRate) this.#recent.shift();
    this.#bodies.clear();
    for (const member of events.length > 0 ? members : []) {
      if (member.seat && !member.seat.joined) continue;
      const player = member.entryIn(state.roster);
      for (const event of events) if (addresses(event.audience, player)) member.owe(state.tick, event);
    }
    return [];
  }

  bodyFor(connection: Connection, member: Member, header: Header): Uint8Array | null {
    const { state, rules } = this.#simulation;
    const health = this.#health.get(connection);
    // A client back from a short outage gets the records that it missed, and so their events.
    const sentTick = health ? connection.sentTick : connection.resumeTick;
    const behind = state.tick - sentTick;
    // The records are of no use if the world has since been put back to an earlier one.
    const wasPutBack = health ? header.notice?.welcome : this.#recent.at(-1) !== state;
    const startsAfresh = wasPutBack || behind < 0 || behind > this.#backlog.length;
    const skipped = startsAfresh
      ? member.unsentEvents.map(({ tick, item }) => gameEffectOf(rules.game, tick, item))
      : [];
    member.eventsSentTick = state.tick;
    if (!health || startsAfresh) {
      this.#health.set(connection, { desyncTick: null, repairedAtTick: -Infinity, unexplainedTick: null });
      return startsAfresh ? this.#checkpoint(null, skipped) : encodeRecords(this.#recordsSince(sentTick));
    }
    const { desyncTick } = health;
    if (desyncTick !== null && state.tick - health.repairedAtTick >= REPAIR_EVERY_SECONDS * rules.game.tickRate) {
      this.#health.set(connection, { desyncTick: null, repairedAtTick: state.tick, unexplainedTick: desyncTick });
      // The records come too, so that the client can reach the tick of the evidence and miss no event.
      const evidence = { tick: desyncTick, state: this.#recent.find(({ tick }) => tick >= desyncTick) ?? state };
      return this.#checkpoint({ ...evidence, records: this.#recordsSince(sentTick) });
    }
    if (behind === 0) return null;
    if (!this.#bodies.has(sentTick)) this.#bodies.set(sentTick, encodeRecords(this.#recordsSince(sentTick)));
    return this.#bodies.get(sentTick)!;
  }

  check(connection: Connection, { lastTick, hashes, field }: LockstepCheck): string | null {
    const { state, rules } = this.#simulation;
    const health = this.#health.get(connection);
    if (!health) return null;
    hashes.forEach((hash, index) => {
      const tick = lastTick - hashes.length + 1 + index;
      const own = this.#backlog[this.#backlog.length - 1 - (state.tick - tick)];
      // Hashes from before a repair were already on their way when it was sent.
      if (own && own.hash !== hash && tick > health.repairedAtTick) health.desyncTick ??= tick;
    });
    if (!field || health.unexplainedTick === null) return null;
    const seat = connection.member?.seat;
    // The field's name is the client's word, so it is quoted.
    const where = `at tick ${health.unexplainedTick}, first in ${JSON.stringify(field.slice(0, MAX_FIELD_LENGTH))}`;
    health.unexplainedTick = null;
    return `${rules.game.name}: ${seat ? `seat ${seat.seat}` : "a spectator"} desynced ${where}, and was repaired. Run checkDeterminism on the replay.`;
  }

  #recordsSince(tick: number): TickRecord[] {
    return this.#backlog.slice(this.#backlog.length - (this.#simulation.state.tick - tick)).map(({ record }) => record);
  }

  #checkpoint(evidence: Checkpoint["evidence"], skipped: Checkpoint["skipped"] = []): Uint8Array {
    const { state, rules, constants, history } = this.#simulation;
    return encodeCheckpoint(rules.game.layout.tables, { constants, state, history: history.frames, evidence, skipped });
  }
}
