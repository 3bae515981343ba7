// The part of the server that differs by mode: what the body of a message holds.

import { type Baseline, emptyBaseline, nextBaseline } from "../../core/protocol/delta.ts";
import { encodeDelta } from "../../core/protocol/encode-delta.ts";
import type { Header, LockstepCheck, SentBirth } from "../../core/protocol/messages.ts";
import type { Birth, Simulation, TickEvent, TickOutcome } from "../../core/simulation/simulation.ts";
import type { TickRecord } from "../../core/simulation/state.ts";
import { EVERY_SEAT, NO_SEAT, addresses } from "../../core/simulation/stepper.ts";
import { type Frame, findRow } from "../../core/world/frame.ts";
import type { Connection } from "../connections/connection.ts";
import type { Dated, Member } from "../connections/member.ts";
import { type Viewer, VisibilityFilter } from "./visibility-filter.ts";

export interface Replicator {
  /** Hears of each tick. It returns the members that have fallen too far behind to be sent everything. */
  ticked(record: TickRecord, outcome: TickOutcome, hash: number, members: Iterable<Member>): Member[];
  /** The body that brings a connection up to date, or null if it is. It may add to the header. */
  bodyFor(connection: Connection, member: Member, header: Header): Uint8Array | null;
  /** Takes a client's hashes, and returns a line for the author's log if there is one. */
  check(connection: Connection, check: LockstepCheck): string | null;
}

interface Encoded {
  readonly from: Baseline;
  readonly to: Baseline;
  readonly bytes: Uint8Array;
}

/** Realtime and turns modes: each viewer gets its own view, as a delta from what it was last sent. */
export class SnapshotReplicator implements Replicator {
  readonly #simulation: Simulation;
  readonly #empty: Baseline;
  readonly #hidesSharedEntities: boolean;
  #sight: VisibilityFilter | undefined;
  #encoded = new Map<Frame, Encoded[]>();

  constructor(simulation: Simulation) {
    this.#simulation = simulation;
    const { hooks, game } = simulation.rules;
    const { tables } = game.layout;
    this.#empty = emptyBaseline(tables.length);
    this.#hidesSharedEntities = !!hooks.interest || tables.some(({ access, predict }) => access && predict === "all");
  }

  ticked(_record: TickRecord, { events, births }: TickOutcome, _hash: number, members: Iterable<Member>): Member[] {
    const overflowed: Member[] = [];
    if (events.length + births.length === 0) return overflowed;
    const { tick } = this.#simulation.state;
    for (const member of members) {
      if (member.seat && !member.seat.joined) continue;
      const viewer = this.#viewerOf(member);
      for (const birth of births) if (predictedBy(birth.cause.seat, member)) member.oweBirth(tick, birth);
      for (const event of events)
        if (this.#reaches(event, viewer) && !member.owe(tick, this.#asKnownTo(event, member))) overflowed.push(member);
    }
    return overflowed;
  }

  bodyFor(connection: Connection, member: Member, header: Header): Uint8Array | null {
    const { tick } = this.#simulation.state;
    if (connection.sentTick === tick) return null;
    const frame = this.#frameFor(member, header);
    const { to, bytes } = this.#encode(header.notice?.welcome ? this.#empty : connection.baseline!, frame);
    connection.baseline = to;
    if ((member.events.at(-1)?.tick ?? -1) > member.eventsSentTick) {
      header.events = member.unsentEvents.map(({ tick: emitted, item: { index, payload, cause, mover } }) => {
        const lateTicks = predictedBy(cause.seat, member) ? emitted - cause.origin : null;
        return { age: tick - emitted, index, payload, lateTicks, mover };
      });
    }
    if ((member.births.at(-1)?.tick ?? -1) > member.eventsSentTick) {
      const unsent = member.births.filter((birth) => birth.tick > member.eventsSentTick);
      header.births = birthsToSend(unsent, frame, tick);
    }
    member.eventsSentTick = tick;
    return bytes;
  }

  check(): null {
    return null;
  }

  #viewerOf(member: Member): Viewer {
    return member.entryIn(this.#simulation.state.roster);
  }

  #frameFor(member: Member, header: Header): Frame {
    try {
      return this.#currentSight().frameFor(this.#viewerOf(member));
    } catch (error) {
      // A visibility function that throws has ended the match, and must not also keep the result from its players.
      if (!header.notice?.result) throw error;
      return this.#simulation.state.frame.map((rows, table) => (table === 0 ? rows : []));
    }
  }

  #currentSight(): VisibilityFilter {
    const { rules, state, options } = this.#simulation;
    if (this.#sight?.state !== state) {
      this.#sight = new VisibilityFilter(rules, state, options, this.#sight);
      // Not `clear()`: V8 links each cleared table to the next, which keeps every frame alive until a full collection.
      this.#encoded = new Map();
    }
    return this.#sight;
  }

  #reaches({ audience, subject }: TickEvent, viewer: Viewer): boolean {
    return addresses(audience, viewer) && (!subject || this.#currentSight().sees(viewer, ...subject));
  }

  /** A client that does not know the shared entity behind an event did not predict it, and must not learn its id. */
  #asKnownTo(event: TickEvent, member: Member): TickEvent {
    const { cause, mover } = event;
    if (cause.seat !== EVERY_SEAT || !this.#hidesSharedEntities) return event;
    const isIn = (frame: Frame = []): boolean => frame.some((rows) => findRow(rows, mover));
    const isKnown =
      isIn(member.connection?.baseline?.frame) ||
      isIn(this.#currentSight().frameFor(this.#viewerOf(member))) ||
      member.births.some(({ item }) => item.id === mover && item.cause.seat === member.seat?.seat);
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
 * The births that a client can see. It pairs those of one input with its predictions in order, so one that is gone
 * already keeps its place, with no id, ahead of a sibling that is not. That tells no more than the gap in their ids.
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

function predictedBy(causeSeat: number, { seat }: Member): boolean {
  return seat !== null && (causeSeat === EVERY_SEAT || causeSeat === seat.seat);
}
