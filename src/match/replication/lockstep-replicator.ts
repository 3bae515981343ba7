import { valueBits } from "../../core/codec/value-size.ts";
import { EDITS, HASH_2, PIECES } from "../../core/protocol/capabilities.ts";
import { gameEffectOf } from "../../core/protocol/lockstep/game-effects.ts";
import {
  type Checkpoint,
  EVIDENCE_SECONDS,
  encodeCheckpoint,
  encodeRecords,
} from "../../core/protocol/lockstep/turn-codec.ts";
import type { Header, LockstepCheck } from "../../core/protocol/messages.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { TickEvent } from "../../core/simulation/tick-outcome.ts";
import { type HashVersion, hashState } from "../../core/simulation/state-hash.ts";
import type { State, TickRecord } from "../../core/simulation/state.ts";
import { NO_SEAT, addresses } from "../../core/simulation/stepper.ts";
import type { Backlog } from "./backlog.ts";
import { LATE_MS, type LoggedEvent } from "./event-log.ts";
import { KEPT_RECORDS_SECONDS, RecordLog } from "./record-log.ts";
import type { Desync, ReplicationStream, Replicator, SendContext } from "./replicator.ts";
import { seatsWhere } from "./seat-set.ts";

/** What an event takes in a checkpoint besides its payload, which is there twice. */
const SKIPPED_EVENT_BYTES = 56;
/** A checkpoint is large, so a client that always differs, or claims to, gets one only this often. */
const REPAIR_EVERY_SECONDS = 1;
const MAX_FIELD_LENGTH = 200;

/** One connection, and how its copy of the simulation compares with the server's. */
interface Client {
  readonly backlog: Backlog;
  readonly capabilities: readonly string[];
  readonly hashVersion: HashVersion;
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
  readonly #records: RecordLog;
  readonly #recentStates: State[] = [];
  readonly #clients = new Map<Backlog, Client>();
  /** This tick's bodies: records by the tick that they start from, and plain checkpoints by whether they use "edits". */
  readonly #bodies = new Map<number | boolean, Uint8Array>();
  #bodiesState: State | undefined;
  /** About how large the last checkpoint was, without its events. */
  #checkpointBytes = 0;
  /** The last tick in which a round's rule was refused. An older client would run that rule, so all skip the tick. */
  #skippedTick = -Infinity;

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    this.#records = new RecordLog(simulation.rules.game.tickRate);
  }

  ticked(record: TickRecord): void {
    const { state, rules } = this.#simulation;
    const hashes: Record<HashVersion, number | undefined> = { 1: undefined, 2: undefined };
    let neededTicks = 0;
    for (const { hashVersion, isStarted, sentTick } of this.#clients.values()) {
      hashes[hashVersion] ??= hashState(state, hashVersion, this.#recentStates.at(-1));
      if (isStarted) neededTicks = Math.max(neededTicks, state.tick - sentTick);
    }
    if (record.commands?.some(([seat]) => seat === NO_SEAT)) this.#skippedTick = state.tick;
    this.#records.add(record, hashes, neededTicks);
    if (this.#recentStates.push(state) > EVIDENCE_SECONDS * rules.game.tickRate) this.#recentStates.shift();
  }

  address(events: readonly TickEvent[], listeners: readonly Backlog[]): LoggedEvent[] {
    const { tick, roster } = this.#simulation.state;
    return events.map(({ index, payload, cause, mover, audience }) => {
      const recipients = audience ? seatsWhere(listeners, (one) => addresses(audience, one.entryIn(roster))) : null;
      return { tick, index, payload, cause, mover, recipients, strangers: null };
    });
  }

  openStream(backlog: Backlog, capabilities: readonly string[], resumeTick: number): ReplicationStream {
    const hashVersion = capabilities.includes(HASH_2) ? 2 : 1;
    const client: Client = { backlog, capabilities, hashVersion, isStarted: false, sentTick: resumeTick, ...IN_SYNC };
    this.#clients.set(backlog, client);
    return {
      nextBody: (header, context) => this.#nextBody(client, header, context),
      check: (check) => this.#check(client, check),
    };
  }

  closeStream(backlog: Backlog): void {
    this.#clients.delete(backlog);
  }

  #nextBody(client: Client, header: Header, context: SendContext): Uint8Array | null {
    const { state } = this.#simulation;
    if (this.#bodiesState !== state) this.#bodies.clear();
    this.#bodiesState = state;
    const isWelcome = header.notice?.welcome !== undefined;
    const body = this.#canFollowRecords(client, isWelcome)
      ? (this.#repair(client, context) ?? this.#catchUp(client, isWelcome, context))
      : this.#restart(client, isWelcome, context);
    client.backlog.markSent(state.tick);
    client.isStarted = true;
    client.sentTick = state.tick;
    return body;
  }

  /** A client back from a short outage gets the records that it missed, unless the world was rolled back since. */
  #canFollowRecords({ isStarted, sentTick, capabilities }: Client, isWelcome: boolean): boolean {
    const { state, rules } = this.#simulation;
    const behind = state.tick - sentTick;
    const wasRolledBack = isStarted ? isWelcome : this.#recentStates.at(-1) !== state;
    // A checkpoint in pieces may take minutes to arrive, and another would only be as far behind again.
    const mayBeFarBehind = isStarted && capabilities.includes(PIECES);
    const mostTicks = Math.min(
      this.#records.length,
      mayBeFarBehind ? Infinity : KEPT_RECORDS_SECONDS * rules.game.tickRate,
    );
    return !wasRolledBack && behind >= 0 && behind <= mostTicks && sentTick >= this.#skippedTick;
  }

  /** The records since the last message. A client that is late skips them, if they are too many and a checkpoint is less. */
  #catchUp(client: Client, isWelcome: boolean, context: SendContext): Uint8Array | null {
    const { state, rules } = this.#simulation;
    const { backlog, capabilities, isStarted, sentTick } = client;
    const behind = state.tick - sentTick;
    if (behind === 0 && isStarted) return null;
    let body = this.#bodies.get(sentTick);
    if (!body) this.#bodies.set(sentTick, (body = encodeRecords(this.#records.newest(behind))));
    const behindMs = (1000 * behind) / rules.game.tickRate;
    if (behindMs <= LATE_MS) return body;
    const maxBytes = Math.max(backlog.maxCatchUpBytes(context.nowMs - behindMs, capabilities), this.#checkpointBytes);
    backlog.noteCatchUp(body.length, context.nowMs);
    if (body.length <= maxBytes) return body;
    context.wholeStates.charge(backlog, body.length, context.nowMs);
    return this.#restart(client, isWelcome, context);
  }

  /** A checkpoint to start afresh from, with the events of the ticks that it skips. */
  #restart(client: Client, isWelcome: boolean, { nowMs, wholeStates }: SendContext): Uint8Array {
    const { game } = this.#simulation.rules;
    const { backlog, capabilities } = client;
    const bytesOf = ({ index, payload }: LoggedEvent): number =>
      SKIPPED_EVENT_BYTES + (2 * valueBits(game.layout.events[index]!.type, payload)) / 8;
    // A client that needs a checkpoint is late, however new its events are.
    const events = backlog.takeEvents(nowMs, capabilities, bytesOf, -Infinity);
    const skipped = events.map((one) => gameEffectOf(game, one.tick, one));
    const hasEdits = capabilities.includes(EDITS);
    Object.assign(client, IN_SYNC);
    const body = (skipped.length === 0 && this.#bodies.get(hasEdits)) || this.#checkpoint(null, skipped, hasEdits);
    if (skipped.length === 0) this.#bodies.set(hasEdits, body);
    this.#checkpointBytes = Math.max(0, body.length - events.reduce((total, event) => total + bytesOf(event), 0));
    // A welcome is charged for by its subscription, as a whole message.
    if (!isWelcome) wholeStates.charge(backlog, body.length, nowMs);
    return body;
  }

  /** Null unless the client has desynced and may be repaired now. */
  #repair(client: Client, { nowMs, wholeStates }: SendContext): Uint8Array | null {
    const { state, rules } = this.#simulation;
    const { backlog, capabilities, sentTick, desyncTick, repairedAtTick } = client;
    if (desyncTick === null || state.tick - repairedAtTick < REPAIR_EVERY_SECONDS * rules.game.tickRate) return null;
    if (wholeStates.dueMs(backlog) > nowMs) return null;
    Object.assign(client, { desyncTick: null, repairedAtTick: state.tick, unexplainedTick: desyncTick });
    // The records come too, so that the client can reach the tick of the evidence and miss no event.
    const nearest = this.#recentStates.find(({ tick }) => tick >= desyncTick) ?? state;
    const evidence = { tick: desyncTick, state: nearest, records: this.#records.newest(state.tick - sentTick) };
    const body = this.#checkpoint(evidence, [], capabilities.includes(EDITS));
    wholeStates.charge(backlog, body.length, nowMs);
    return body;
  }

  #check(client: Client, { lastTick, hashes, field }: LockstepCheck): Desync | null {
    const { state } = this.#simulation;
    if (!client.isStarted) return null;
    hashes.forEach((hash, index) => {
      const tick = lastTick - hashes.length + 1 + index;
      const own = this.#records.hashesAt(state.tick - tick)?.[client.hashVersion];
      // Hashes from before a repair were already on their way when it was sent.
      if (own !== undefined && own !== hash && tick > client.repairedAtTick) client.desyncTick ??= tick;
    });
    if (!field || client.unexplainedTick === null) return null;
    const desync = { tick: client.unexplainedTick, field: field.slice(0, MAX_FIELD_LENGTH) };
    client.unexplainedTick = null;
    return desync;
  }

  #checkpoint(evidence: Checkpoint["evidence"], skipped: Checkpoint["skipped"], hasEdits: boolean): Uint8Array {
    const { state, rules, constants, history } = this.#simulation;
    return encodeCheckpoint(
      rules.game.layout.tables,
      { constants, state, history: history.frames, evidence, skipped },
      hasEdits,
    );
  }
}
