import { asJson } from "../../core/schema/json.ts";
import type { Result } from "../../core/game/context.ts";
import type { CloseReason } from "../../core/protocol/close-codes.ts";
import { unpack } from "../../core/schema/pack.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { Entrant, MatchInit } from "../ports.ts";
import type { Room } from "../room/room.ts";
import type { Seat } from "../room/seat.ts";
import type { EventDetail, EventSource, MatchEvent } from "./match-event.ts";

/** A rule can throw a text of any length. These are ample for a message, and for the frames that matter. */
const MAX_MESSAGE_LENGTH = 1000;
const MAX_STACK_LENGTH = 4000;

type Failure = Omit<Extract<EventDetail, { type: "error" }>, "type">;
export type EventOrigin = Pick<MatchInit, "id" | "code" | "region" | "public" | "queue">;

export function sourceOf(
  game: string,
  { id: matchId, code, region, public: isPublic, queue }: EventOrigin,
): Omit<EventSource, "tick" | "atMs"> {
  return { game, code, matchId, region, public: isPublic, queue: queue?.name ?? null };
}

export function detailOf({ call, player, message, stack }: Failure): Extract<EventDetail, { type: "error" }> {
  return {
    type: "error",
    call,
    player,
    message: message.slice(0, MAX_MESSAGE_LENGTH),
    stack: stack.slice(0, MAX_STACK_LENGTH),
  };
}

/**
 * Holds a match's events until they may leave. One that tells of a change waits for the write that stores the change,
 * so a crash can lose an event, but cannot repeat it or take it back. Events cause no write of their own.
 */
export class EventOutbox {
  readonly #simulation: Simulation;
  readonly #room: Room;
  readonly #nowMs: () => number;
  /** The queue waits of those who hold a reserved seat. They are not stored. */
  readonly #waitedMs = new WeakMap<Seat, number>();
  readonly #joined = new WeakSet<Seat>();
  readonly #unwritten: MatchEvent[] = [];
  readonly #due: MatchEvent[] = [];

  constructor(simulation: Simulation, room: Room, nowMs: () => number) {
    this.#simulation = simulation;
    this.#room = room;
    this.#nowMs = nowMs;
  }

  made(): void {
    const { rules, constants } = this.#simulation;
    const options = asJson(unpack(rules.game.layout.options, constants.options)) as Record<string, unknown>;
    this.#add(this.#unwritten, { type: "made", options });
  }

  admitted(entrants: readonly Entrant[]): void {
    for (const { player, waitedMs } of entrants) {
      const seat = this.#room.seatOf(player);
      if (seat && waitedMs !== undefined) this.#waitedMs.set(seat, waitedMs);
    }
  }

  /** Only a seat's first connection is an event. */
  connected(seat: Seat): void {
    if (seat.isArrivalStored || this.#joined.has(seat) || this.#room.lifecycle.ended) return;
    this.#joined.add(seat);
    const { player, name, number, team } = seat;
    const waitedMs = this.#waitedMs.get(seat) ?? null;
    this.#add(this.#unwritten, { type: "joined", player: player!, name, seat: number, team, waitedMs });
  }

  released({ player, name, number: seat, team, hasArrived }: Seat, why: CloseReason): void {
    if (player === null || !hasArrived || this.#room.lifecycle.ended) return;
    const reason = why === "left" ? "left" : why === "bad_token" ? "expired" : "kicked";
    this.#add(this.#unwritten, { type: "left", player, name, seat, team, reason });
  }

  ended({ outcome, reason }: Result): void {
    const { lifecycle, people } = this.#room;
    const players = people.filter(({ hasArrived }) => hasArrived).length;
    const durationMs = this.#nowMs() - lifecycle.createdAtMs;
    this.#add(this.#unwritten, { type: "ended", outcome, reason, durationMs, players });
  }

  restarted(migrated: boolean): void {
    this.#add(this.#due, { type: "restarted", migrated });
  }

  /** A rule's error waits until the replay that reproduces it is stored. A call's tick is stored already. */
  failed(failure: Failure): void {
    this.#add(failure.call === null ? this.#unwritten : this.#due, detailOf(failure));
  }

  desynced(desync: Omit<Extract<EventDetail, { type: "desync" }>, "type">): void {
    this.#add(this.#due, { type: "desync", ...desync });
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(): () => void {
    const written = this.#unwritten.splice(0);
    return () => void this.#due.push(...written);
  }

  takeDue(): MatchEvent[] {
    return this.#due.splice(0);
  }

  #add(list: MatchEvent[], detail: EventDetail): void {
    const { game, lifecycle } = this.#room;
    const match = sourceOf(game.name, lifecycle.init);
    list.push({ ...detail, ...match, tick: this.#simulation.state.tick, atMs: this.#nowMs() });
  }
}
