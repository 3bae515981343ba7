import { type Baseline, emptyBaseline, nextBaseline } from "../../core/protocol/delta.ts";
import { encodeDelta } from "../../core/protocol/encode-delta.ts";
import type { Header, SentBirth } from "../../core/protocol/messages.ts";
import type { Birth, Simulation, TickEvent } from "../../core/simulation/simulation.ts";
import { EVERY_SEAT, NO_SEAT, addresses } from "../../core/simulation/stepper.ts";
import { type Frame, findRow } from "../../core/world/frame.ts";
import type { Backlog, Dated } from "./backlog.ts";
import type { CompletedTick, ReplicationStream, Replicator } from "./replicator.ts";
import { type Viewer, VisibilityFilter } from "./visibility-filter.ts";

interface Encoded {
  readonly from: Baseline;
  readonly to: Baseline;
  readonly bytes: Uint8Array;
}

/** One connection. Its baseline is null until its first snapshot. */
interface Client {
  readonly backlog: Backlog;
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

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    const { hooks, game } = simulation.rules;
    const { tables } = game.layout;
    this.#empty = emptyBaseline(tables.length);
    this.#hidesSharedEntities = !!hooks.interest || tables.some(({ access, predict }) => access && predict === "all");
  }

  ticked({ outcome: { events, births } }: CompletedTick, backlogs: Iterable<Backlog>): Backlog[] {
    const overflowed: Backlog[] = [];
    if (events.length + births.length === 0) return overflowed;
    const { tick } = this.#simulation.state;
    for (const backlog of backlogs) {
      if (!backlog.isListening) continue;
      const viewer = this.#viewerOf(backlog);
      for (const birth of births) if (isPredictedBy(birth.cause.seat, backlog)) backlog.addBirth(tick, birth);
      for (const event of events) {
        if (this.#reaches(event, viewer) && !backlog.addEvent(tick, this.#asKnownTo(event, backlog)))
          overflowed.push(backlog);
      }
    }
    return overflowed;
  }

  openStream(backlog: Backlog): ReplicationStream {
    const client: Client = { backlog, baseline: null, sentTick: -1 };
    this.#clients.set(backlog, client);
    return { nextBody: (header) => this.#nextBody(client, header) };
  }

  closeStream(backlog: Backlog): void {
    this.#clients.delete(backlog);
  }

  #nextBody(client: Client, header: Header): Uint8Array | null {
    const { tick } = this.#simulation.state;
    const { backlog } = client;
    const isWelcome = header.notice?.welcome !== undefined;
    if (client.sentTick === tick && !isWelcome) return null;
    const frame = this.#frameFor(backlog, header);
    const { to, bytes } = this.#encode(isWelcome ? this.#empty : client.baseline!, frame);
    client.baseline = to;
    client.sentTick = tick;
    if (backlog.hasUnsentEvents) {
      header.events = backlog.unsentEvents.map(({ tick: emitted, item: { index, payload, cause, mover } }) => {
        const lateTicks = isPredictedBy(cause.seat, backlog) ? emitted - cause.origin : null;
        return { age: tick - emitted, index, payload, lateTicks, mover };
      });
    }
    if (backlog.hasUnsentBirths) header.births = birthsToSend(backlog.unsentBirths, frame, tick);
    backlog.markSent(tick);
    return bytes;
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
    }
    return this.#filter;
  }

  #reaches({ audience, subject }: TickEvent, viewer: Viewer): boolean {
    return addresses(audience, viewer) && (!subject || this.#currentFilter().sees(viewer, ...subject));
  }

  /** Hides which shared entity emitted an event from a client that cannot see that entity, and so did not predict it. */
  #asKnownTo(event: TickEvent, backlog: Backlog): TickEvent {
    const { cause, mover } = event;
    if (cause.seat !== EVERY_SEAT || !this.#hidesSharedEntities) return event;
    const isIn = (frame: Frame = []): boolean => frame.some((rows) => findRow(rows, mover));
    const isKnown =
      isIn(this.#clients.get(backlog)?.baseline?.frame) ||
      isIn(this.#currentFilter().frameFor(this.#viewerOf(backlog))) ||
      backlog.hasOwnBirth(mover);
    return isKnown ? event : { ...event, cause: { ...cause, seat: NO_SEAT } };
  }

  /** Connections that were sent the same last two frames share one encoding. */
  #encode(from: Baseline, frame: Frame): Encoded {
    const { rules, state } = this.#simulation;
    let known = this.#encoded.get(frame);
    if (!known) this.#encoded.set(frame, (known = []));
    let encoded = known.find((one) => one.from.frame === from.frame && one.from.older?.frame === from.older?.frame);
    if (!encoded) {
      const bytes = encodeDelta(rules.game.layout.tables, from, state.tick, frame, state.frame);
      encoded = { from, to: nextBaseline(from, state.tick, frame), bytes };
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
function birthsToSend(births: readonly Dated<Birth>[], frame: Frame, tick: number): SentBirth[] {
  const sent: SentBirth[] = [];
  const withLaterSibling = new Set<string>();
  for (const { item } of births.toReversed()) {
    const { table, id, cause } = item;
    const family = `${table} ${cause.origin}`;
    const isSeen = findRow(frame[table]!, id) !== undefined;
    if (isSeen) withLaterSibling.add(family);
    if (isSeen || (cause.seat !== EVERY_SEAT && withLaterSibling.has(family)))
      sent.push({ table, id: isSeen ? id : 0, age: tick - cause.origin });
  }
  return sent.toReversed();
}

function isPredictedBy(causeSeat: number, { seat }: Backlog): boolean {
  return seat !== null && (causeSeat === EVERY_SEAT || causeSeat === seat.number);
}
