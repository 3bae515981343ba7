import { valueBits } from "../../core/codec/value-size.ts";
import { EDITS } from "../../core/protocol/capabilities.ts";
import { type Baseline, emptyBaseline, nextBaseline } from "../../core/protocol/delta.ts";
import { encodeDelta } from "../../core/protocol/encode-delta.ts";
import type { Header, SentBirth, SentEvent } from "../../core/protocol/messages.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { TickEvent } from "../../core/simulation/tick-outcome.ts";
import { EVERY_SEAT, addresses } from "../../core/simulation/stepper.ts";
import { type Frame, findRow } from "../../core/world/frame.ts";
import type { Backlog } from "./backlog.ts";
import type { LoggedBirth, LoggedEvent } from "./event-log.ts";
import type { ReplicationStream, Replicator, SendContext } from "./replicator.ts";
import { type SeatSet, hasSeat, numberOf, seatsWhere } from "./seat-set.ts";
import { SharedInputs } from "./shared-inputs.ts";
import { type Viewer, VisibilityFilter } from "./visibility-filter.ts";

/** About what an event takes on the wire besides its payload. */
const EVENT_HEADER_BYTES = 3;

interface Encoded {
  readonly hasEdits: boolean;
  readonly from: Baseline;
  readonly to: Baseline;
  readonly bytes: Uint8Array;
}

/** One connection. Its baseline is null until its first snapshot. */
interface Client {
  readonly backlog: Backlog;
  readonly capabilities: readonly string[];
  readonly hasEdits: boolean;
  readonly sharedInputs: SharedInputs | null;
  baseline: Baseline | null;
  sentTick: number;
}

/** Sends each viewer its own view of the world, as a delta from what it was last sent. */
export class SnapshotReplicator implements Replicator {
  readonly #simulation: Simulation;
  readonly #empty: Baseline;
  readonly #hidesSharedEntities: boolean;
  readonly #clients = new Map<Backlog, Client>();
  #filter: VisibilityFilter | undefined;
  #encoded = new Map<Frame, Encoded[]>();
  /** This tick's events for everyone, by the tick that they follow: even keys for seats, and odd for spectators. */
  #commonEvents: Map<number, SentEvent[]> | undefined;

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    const { hooks, game } = simulation.rules;
    const { tables } = game.layout;
    this.#empty = emptyBaseline(tables.length);
    this.#hidesSharedEntities = !!hooks.interest || tables.some(({ access, predict }) => access && predict === "all");
  }

  address(events: readonly TickEvent[], listeners: readonly Backlog[]): LoggedEvent[] {
    const { tick } = this.#simulation.state;
    const strangersTo = this.#hidesSharedEntities ? this.#strangersAmong(listeners) : null;
    return events.map((event) => {
      const { index, payload, cause, mover, audience } = event;
      const recipients = audience ? seatsWhere(listeners, (one) => this.#reaches(event, this.#viewerOf(one))) : null;
      const strangers = strangersTo && cause.seat === EVERY_SEAT && mover ? strangersTo(mover) : null;
      return { tick, index, payload, cause, mover, recipients, strangers };
    });
  }

  openStream(backlog: Backlog, capabilities: readonly string[]): ReplicationStream {
    const hasEdits = capabilities.includes(EDITS);
    const { definition, layout } = this.#simulation.rules.game;
    // A spectator predicts nothing.
    const sharedInputs =
      definition.shareInputs && backlog.seat ? new SharedInputs(backlog.seat.number, layout.input.initial) : null;
    const client: Client = { backlog, capabilities, hasEdits, sharedInputs, baseline: null, sentTick: -1 };
    this.#clients.set(backlog, client);
    return { nextBody: (header, context) => this.#nextBody(client, header, context) };
  }

  closeStream(backlog: Backlog): void {
    this.#clients.delete(backlog);
  }

  #nextBody(client: Client, header: Header, { nowMs }: SendContext): Uint8Array | null {
    const { tick } = this.#simulation.state;
    const { backlog } = client;
    const isWelcome = header.notice?.welcome !== undefined;
    if (client.sentTick === tick && !isWelcome) return null;
    const frame = this.#frameFor(backlog, header);
    const { to, bytes } = this.#encode(isWelcome ? this.#empty : client.baseline!, frame, client.hasEdits);
    client.baseline = to;
    client.sentTick = tick;
    if (backlog.mayHaveEvents) header.events = this.#eventsFor(client, nowMs);
    if (backlog.mayHaveBirths) header.births = birthsToSend(backlog.unsentBirths, frame, tick);
    const inputs = client.sharedInputs?.takeChanges(this.#simulation.state, isWelcome);
    if (inputs) header.notice = { ...header.notice, inputs };
    backlog.markSent(tick);
    return bytes;
  }

  /** Connections that get the same events get the same array, so that it is encoded once. */
  #eventsFor(client: Client, nowMs: number): SentEvent[] {
    const { backlog } = client;
    if (!backlog.hasOnlyCommonEvents(nowMs)) return this.#takeEvents(client, nowMs);
    const key = 2 * backlog.sentTick + (backlog.seat ? 0 : 1);
    let events = (this.#commonEvents ??= new Map<number, SentEvent[]>()).get(key);
    if (!events) this.#commonEvents.set(key, (events = this.#takeEvents(client, nowMs)));
    return events;
  }

  #takeEvents({ backlog, capabilities }: Client, nowMs: number): SentEvent[] {
    const { state, rules } = this.#simulation;
    const seat = numberOf(backlog.seat);
    const bytesOf = ({ index, payload }: LoggedEvent): number =>
      EVENT_HEADER_BYTES + valueBits(rules.game.layout.events[index]!.type, payload) / 8;
    return backlog.takeEvents(nowMs, capabilities, bytesOf).map(({ tick, index, payload, cause, mover, strangers }) => {
      const lateTicks = backlog.predicts(cause.seat) && !hasSeat(strangers, seat) ? tick - cause.origin : null;
      return { age: state.tick - tick, index, payload, lateTicks, mover };
    });
  }

  #viewerOf(backlog: Backlog): Viewer {
    return backlog.entryIn(this.#simulation.state.roster);
  }

  #frameFor(backlog: Backlog, header: Header): Frame {
    try {
      return this.#currentFilter().frameFor(this.#viewerOf(backlog));
    } catch (error) {
      // A visibility function that throws has ended the match, and must not also keep the result from its players.
      if (!header.notice?.result) throw error;
      return this.#simulation.state.frame.map((rows, table) => (table === 0 ? rows : []));
    }
  }

  #currentFilter(): VisibilityFilter {
    const { rules, state, options } = this.#simulation;
    if (this.#filter?.state !== state) {
      this.#filter = new VisibilityFilter(rules, state, options, this.#filter);
      // Not `clear()`: V8 links each cleared table to the next, which keeps every frame alive until a full collection.
      this.#encoded = new Map();
      this.#commonEvents = undefined;
    }
    return this.#filter;
  }

  #reaches({ audience, subject }: TickEvent, viewer: Viewer): boolean {
    return addresses(audience, viewer) && (!subject || this.#currentFilter().sees(viewer, ...subject));
  }

  /**
   * Returns a function from a shared entity to the seats that cannot see it. They did not predict its events, and must
   * not learn which entity emitted them. Each entity and each seat's view is looked at once.
   */
  #strangersAmong(listeners: readonly Backlog[]): (mover: number) => SeatSet {
    const strangers = new Map<number, SeatSet>();
    const views = new Map<Backlog, Frame>();
    const viewOf = (backlog: Backlog): Frame =>
      views.get(backlog) ?? views.set(backlog, this.#currentFilter().frameFor(this.#viewerOf(backlog))).get(backlog)!;
    return (mover) => {
      const isIn = (frame: Frame = []): boolean => frame.some((rows) => findRow(rows, mover));
      const knows = (one: Backlog): boolean =>
        isIn(this.#clients.get(one)?.baseline?.frame) || isIn(viewOf(one)) || one.hasOwnBirth(mover);
      if (!strangers.has(mover))
        strangers.set(
          mover,
          seatsWhere(listeners, (one) => one.seat !== null && !knows(one)),
        );
      return strangers.get(mover)!;
    };
  }

  /** Connections that were sent the same last two frames, and that speak the same format, share one encoding. */
  #encode(from: Baseline, frame: Frame, hasEdits: boolean): Encoded {
    const { rules, state } = this.#simulation;
    let known = this.#encoded.get(frame);
    if (!known) this.#encoded.set(frame, (known = []));
    let encoded = known.find(
      (one) =>
        one.hasEdits === hasEdits && one.from.frame === from.frame && one.from.older?.frame === from.older?.frame,
    );
    if (!encoded) {
      const bytes = encodeDelta(rules.game.layout.tables, from, state.tick, frame, state.frame, hasEdits);
      encoded = { hasEdits, from, to: nextBaseline(from, state.tick, frame), bytes };
      known.push(encoded);
    }
    return encoded;
  }
}

/**
 * The births that a client can see. A client pairs one input's births with its predictions in order. So a birth whose
 * entity is gone is still sent, with no id, if a later one of the same input follows. This leaks nothing: the
 * gap in the ids already shows that an entity was spawned.
 */
function birthsToSend(births: readonly LoggedBirth[], frame: Frame, tick: number): SentBirth[] {
  const sent: SentBirth[] = [];
  const withLaterSibling = new Set<string>();
  for (const { table, id, cause } of births.toReversed()) {
    const family = `${table} ${cause.origin}`;
    const isSeen = findRow(frame[table]!, id) !== undefined;
    if (isSeen) withLaterSibling.add(family);
    if (isSeen || (cause.seat !== EVERY_SEAT && withLaterSibling.has(family)))
      sent.push({ table, id: isSeen ? id : 0, age: tick - cause.origin });
  }
  return sent.toReversed();
}
