import { gameEffectOf } from "../../core/protocol/lockstep/game-effects.ts";
import {
  type Checkpoint,
  EVIDENCE_SECONDS,
  encodeCheckpoint,
  encodeRecords,
} from "../../core/protocol/lockstep/turn-codec.ts";
import type { Header, LockstepCheck } from "../../core/protocol/messages.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { State, TickRecord } from "../../core/simulation/state.ts";
import { addresses } from "../../core/simulation/stepper.ts";
import type { Backlog } from "./backlog.ts";
import type { CompletedTick, ReplicationStream, Replicator } from "./replicator.ts";

/** As long as a client can be silent and still be connected. A client further behind gets a checkpoint. */
const KEPT_RECORDS_SECONDS = 15;
/** A checkpoint is large, so a client that always differs, or claims to, gets one only this often. */
const REPAIR_EVERY_SECONDS = 1;
const MAX_FIELD_LENGTH = 200;

/** One connection, and how its copy of the simulation compares with the server's. */
interface Client {
  readonly backlog: Backlog;
  /** False until its first body. Until then `sentTick` is the tick that it says it has. */
  isStarted: boolean;
  sentTick: number;
  /** The first tick whose hash differed, until a repair is sent. */
  desyncTick: number | null;
  repairedAtTick: number;
  /** The tick that the last repair was for, until the client has named the field that differed. */
  unexplainedTick: number | null;
}

const IN_SYNC = { desyncTick: null, repairedAtTick: -Infinity, unexplainedTick: null };

/** Sends everyone the same records, and checks the hashes that they report against the server's own. */
export class LockstepReplicator implements Replicator {
  readonly #simulation: Simulation;
  readonly #ticks: { readonly record: TickRecord; readonly hash: number }[] = [];
  readonly #recentStates: State[] = [];
  /** This tick's bodies, by the tick that they start from. */
  readonly #bodies = new Map<number, Uint8Array>();

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
  }

  ticked({ record, outcome: { events }, hash }: CompletedTick, backlogs: Iterable<Backlog>): Backlog[] {
    const { state, rules } = this.#simulation;
    if (this.#ticks.push({ record, hash }) > KEPT_RECORDS_SECONDS * rules.game.tickRate) this.#ticks.shift();
    if (this.#recentStates.push(state) > EVIDENCE_SECONDS * rules.game.tickRate) this.#recentStates.shift();
    this.#bodies.clear();
    for (const backlog of events.length > 0 ? backlogs : []) {
      if (!backlog.isListening) continue;
      const player = backlog.entryIn(state.roster);
      for (const event of events) if (addresses(event.audience, player)) backlog.addEvent(state.tick, event);
    }
    return [];
  }

  openStream(backlog: Backlog, resumeTick: number): ReplicationStream {
    const client: Client = { backlog, isStarted: false, sentTick: resumeTick, ...IN_SYNC };
    return { nextBody: (header) => this.#nextBody(client, header), check: (check) => this.#check(client, check) };
  }

  #nextBody(client: Client, header: Header): Uint8Array | null {
    const { state, rules } = this.#simulation;
    const { backlog, isStarted, sentTick, desyncTick } = client;
    const behind = state.tick - sentTick;
    // A client back from a short outage gets the records that it missed, unless the world was rolled back since.
    const wasRolledBack = isStarted ? header.notice?.welcome : this.#recentStates.at(-1) !== state;
    const needsCheckpoint = wasRolledBack || behind < 0 || behind > this.#ticks.length;
    const skippedEvents = needsCheckpoint ? backlog.unsentEvents : [];
    backlog.markSent(state.tick);
    client.isStarted = true;
    client.sentTick = state.tick;
    if (needsCheckpoint) {
      Object.assign(client, IN_SYNC);
      const skipped = skippedEvents.map(({ tick, item }) => gameEffectOf(rules.game, tick, item));
      return this.#checkpoint(null, skipped);
    }
    if (desyncTick !== null && state.tick - client.repairedAtTick >= REPAIR_EVERY_SECONDS * rules.game.tickRate) {
      Object.assign(client, { desyncTick: null, repairedAtTick: state.tick, unexplainedTick: desyncTick });
      // The records come too, so that the client can reach the tick of the evidence and miss no event.
      const evidence = this.#recentStates.find(({ tick }) => tick >= desyncTick) ?? state;
      return this.#checkpoint({ tick: desyncTick, state: evidence, records: this.#recordsSince(sentTick) }, []);
    }
    if (behind === 0 && isStarted) return null;
    if (!this.#bodies.has(sentTick)) this.#bodies.set(sentTick, encodeRecords(this.#recordsSince(sentTick)));
    return this.#bodies.get(sentTick)!;
  }

  #check(client: Client, { lastTick, hashes, field }: LockstepCheck): string | null {
    const { state, rules } = this.#simulation;
    if (!client.isStarted) return null;
    hashes.forEach((hash, index) => {
      const tick = lastTick - hashes.length + 1 + index;
      const own = this.#ticks[this.#ticks.length - 1 - (state.tick - tick)];
      // Hashes from before a repair were already on their way when it was sent.
      if (own && own.hash !== hash && tick > client.repairedAtTick) client.desyncTick ??= tick;
    });
    if (!field || client.unexplainedTick === null) return null;
    const { seat } = client.backlog;
    // The field's name comes from the client, so it is quoted.
    const where = `at tick ${client.unexplainedTick}, first in ${JSON.stringify(field.slice(0, MAX_FIELD_LENGTH))}`;
    client.unexplainedTick = null;
    return `${rules.game.name}: ${seat ? `seat ${seat.number}` : "a spectator"} desynced ${where}, and was repaired. Run checkDeterminism on the replay.`;
  }

  #recordsSince(tick: number): TickRecord[] {
    return this.#ticks.slice(this.#ticks.length - (this.#simulation.state.tick - tick)).map(({ record }) => record);
  }

  #checkpoint(evidence: Checkpoint["evidence"], skipped: Checkpoint["skipped"]): Uint8Array {
    const { state, rules, constants, history } = this.#simulation;
    return encodeCheckpoint(rules.game.layout.tables, { constants, state, history: history.frames, evidence, skipped });
  }
}
