import type { Packed } from "../codec/field-type.ts";
import type { Audience, RosterEntry } from "../game/context.ts";
import type { Game, Hook } from "../game/game.ts";
import { Stream, withConveniences } from "../math/random.ts";
import { type TableLayout, indexOfName } from "../schema/layout.ts";
import { PAYLOAD, type Plain, packAt, unpack } from "../schema/pack.ts";
import { ID, OWNER_CELL } from "../world/frame.ts";
import type { LiveWorld } from "../world/live-world.ts";
import { type Cause, EVERY_SEAT, NO_SEAT } from "./cause.ts";

export * from "./cause.ts";

export interface Emitted {
  readonly index: number;
  readonly payload: Packed;
  readonly audience: Audience | undefined;
  readonly cause: Cause;
  /** The id of the entity whose `move` emitted it, or 0. */
  readonly mover: number;
}

export interface TickFacts {
  tick: number;
  dt: number;
  options: unknown;
  roster: readonly RosterEntry[];
}

export interface StepperHost {
  /** Keys the random streams of predicted code. Clients know it. */
  readonly salt: number;
  emit(event: Emitted): void;
  readonly rewind: (seat: number) => unknown;
  engine(): unknown;
  /** Called with each hook's return value. */
  returned?(name: string, result: unknown): void;
}

export function predicts(table: TableLayout, owner: number, seat: number): boolean {
  return table.predict === "all" || (table.predict === "owner" && owner === seat && seat >= 0);
}

/** Whether this player has the seat and the team that an audience names, if any. `seeing` is for the caller to judge. */
export function addresses(audience: Audience | undefined, player: RosterEntry | undefined): boolean {
  return (["seat", "team"] as const).every(
    (part) => !audience || !(part in audience) || (player && (audience as Plain)[part] === player[part]),
  );
}

/** Runs the predicted code, `control`, `move` and `physics`, in the same way on the server and on a client. */
export class Stepper {
  cause: Cause = { seat: NO_SEAT, origin: 0 };
  /** The hook that is running, for error messages. */
  running = "";
  /** What predicted code is given as `ctx`. */
  readonly facts: TickFacts & { seat?: number } & Readonly<Record<"random" | "emit" | "rewind" | "engine", unknown>>;
  readonly #game: Game;
  readonly #live: LiveWorld;
  readonly #host: StepperHost;
  /** Each stream belongs to a seat or an entity, so a client can draw from it without knowing the others. */
  readonly #streams = new Map<number, Stream>();
  #streamTable = 0;
  #streamId = 0;
  #mover = 0;

  constructor(game: Game, live: LiveWorld, host: StepperHost) {
    this.#game = game;
    this.#live = live;
    this.#host = host;
    const random = withConveniences(() => {
      const { origin } = this.cause;
      let stream = this.#streams.get(this.#streamId);
      stream ??= new Stream([host.salt, this.#streamTable], [origin, origin / 2 ** 32, this.#streamId]);
      this.#streams.set(this.#streamId, stream);
      return stream.fraction();
    });
    const emit = (name: string, given: unknown = {}, audience?: Audience): void => {
      const index = indexOfName(game.layout.events, name, "events");
      const payload = packAt(game.layout.events[index]!.type, given, PAYLOAD, name, "bad_value");
      host.emit({ index, payload, audience, cause: this.cause, mover: this.#mover });
    };
    this.facts = {
      tick: 0,
      dt: 1 / game.tickRate,
      options: {},
      roster: [],
      random,
      emit,
      rewind: host.rewind,
      get engine() {
        return host.engine();
      },
    };
  }

  call(name: string, hook: Hook, ...args: unknown[]): void {
    this.running = name;
    const result = hook(...args);
    this.#host.returned?.(name, result);
  }

  control(seat: number, values: Packed, presses: number, origin: number): void {
    const { layout, control } = this.#game;
    if (!control) return;
    const input = unpack(layout.input, values) as Plain;
    layout.presses.forEach((name, bit) => (input[name] = ((presses >> bit) & 1) === 1));
    this.#beginStreams(0);
    this.#streamId = this.facts.seat = seat;
    this.cause = { seat, origin };
    this.#mover = 0;
    this.call("control", control, this.#live.objects, input, this.facts);
  }

  /** Moves every entity, or with `onlySeat` those that this seat predicts, and then runs `physics`. One spawned by `move` waits a tick. */
  move(onlySeat?: number): void {
    const { layout, move, definition } = this.#game;
    const origin = this.facts.tick;
    this.facts.seat = undefined;
    move.forEach((hook, index) => {
      const table = layout.tables[index]!;
      if (!hook || (onlySeat !== undefined && !table.predict)) return;
      const slots = this.#live.slots[index]!;
      const name = `move.${table.name}`;
      this.#beginStreams(index);
      this.cause = { seat: table.predict ? EVERY_SEAT : NO_SEAT, origin };
      for (let place = 0, count = slots.rows.length; place < count; place++) {
        const row = slots.rows[place]!;
        if (onlySeat !== undefined && !predicts(table, row[OWNER_CELL], onlySeat)) continue;
        const entity = slots.handOut(place);
        this.#mover = row[ID];
        // Entities that their owner predicts use the owner's random stream, because a
        // predicted spawn has no real id yet.
        this.#streamId = row[table.predict === "owner" ? OWNER_CELL : ID];
        if (table.predict === "owner") this.cause = { seat: row[OWNER_CELL], origin };
        if (entity) this.call(name, hook, entity, this.#live.objects, this.facts);
      }
    });
    if (definition.physics) {
      this.#beginStreams(move.length);
      this.#streamId = this.#mover = 0;
      this.cause = { seat: EVERY_SEAT, origin };
      this.call("physics", definition.physics, this.#live.objects, this.facts);
    }
    this.cause = { seat: NO_SEAT, origin };
  }

  #beginStreams(table: number): void {
    if (this.#streams.size > 0) this.#streams.clear();
    this.#streamTable = table;
  }
}
