import { decodeReplay } from "../formats/replay-file.ts";
import type { HashedRecord, Segment } from "../formats/segment.ts";
import type { Result, RosterEntry } from "../game/context.ts";
import type { Definition, EventName, Options, Part, Schema, Team, View } from "../game/definition.ts";
import type { Rules } from "../game/rules.ts";
import { checkChoice } from "../schema/check-choice.ts";
import type { Value } from "../schema/fields.ts";
import { indexOfName } from "../schema/layout.ts";
import { unpack } from "../schema/pack.ts";
import type { Simulation } from "../simulation/simulation.ts";
import type { TickEvent } from "../simulation/tick-outcome.ts";
import { hashState } from "../simulation/state-hash.ts";
import { type State, clockRate } from "../simulation/state.ts";
import { type WorldReader, createWorldReader } from "../world/readonly-world.ts";
import { Timeline } from "../world/timeline.ts";
import { checkStateValues } from "./check-values.ts";
import { enter, recordsFor, rulesFor, startOf } from "./rerun.ts";

export interface ReplayPlayer<G extends Definition = Definition> {
  /** The world to draw now, hidden fields included. Time runs between calls; pass `nowMs` to drive it yourself. */
  view(nowMs?: number): View<G>;
  play(): void;
  pause(): void;
  seek(tick: number): void;
  readonly paused: boolean;
  /** 1 is as it was played. */
  speed: number;
  readonly tick: number;
  readonly firstTick: number;
  /** The tick at which play started, after the waiting room. It is `firstTick` if the replay does not hold that tick. */
  readonly startTick: number;
  readonly lastTick: number;
  /** Why the play before `firstTick` is gone: the match is endless, or a player was forgotten. Null if none is. */
  readonly cut: "endless" | "forgotten" | null;
  /** The seconds of play at `tick`, as `match.time` is. */
  readonly time: number;
  readonly roster: readonly RosterEntry<Team<G>>[];
  readonly options: Options<G>;
  readonly result: Result<Team<G>> | null;
  /** Events fire during play, not when seeking. They always fire as they are drawn, so `options` changes nothing. */
  on<Name extends EventName<G>>(
    name: Name,
    listener: (event: Value<Part<G, "events">[Name]>, info: { tick: number }) => void,
    options?: { readonly when?: "drawn" | undefined },
  ): () => void;
}

/** Turns may have been days apart, so they play at a steady pace. */
const TURNS_A_SECOND = 1.5;
/** The most that one `view` call advances, so that a tab which was hidden resumes where it was. */
const MAX_STEP_MS = 1000;

interface LoadedSegment {
  readonly segment: Segment;
  readonly rules: Rules;
  readonly entries: readonly HashedRecord[];
}

type Listener = (event: unknown, info: { tick: number }) => void;

function startTickOf(segments: readonly LoadedSegment[]): number | undefined {
  for (const { segment, entries } of segments) {
    const index = entries.findIndex(([record]) => record.start);
    if (index >= 0) return segment.startTick + index + 1;
  }
  return undefined;
}

class Player {
  paused = false;
  speed = 1;
  readonly firstTick: number;
  readonly startTick: number;
  readonly lastTick: number;
  readonly cut: ReplayPlayer["cut"];
  readonly result: Result | null;
  readonly #segments: readonly LoadedSegment[];
  readonly #listeners = new Set<readonly [name: string, listener: Listener]>();
  #segmentIndex = 0;
  #simulation!: Simulation;
  #timeline!: Timeline;
  #readView!: WorldReader;
  /** The state at the whole tick that `#position` is in. The simulation may be one ahead, to blend towards. */
  #shown!: State;
  #pendingEvents: TickEvent[] = [];
  #position = 0;
  #seeks = 0;
  #lastMs: number | null = null;

  constructor(rules: Rules | readonly Rules[], bytes: Uint8Array | ArrayBuffer) {
    const segments = decodeReplay(bytes);
    this.#segments = segments.map((segment) => {
      const own = rulesFor(rules, segment);
      return { segment, rules: own, entries: recordsFor(own, segment) };
    });
    this.firstTick = segments[0]!.startTick;
    this.startTick = startTickOf(this.#segments) ?? this.firstTick;
    this.lastTick = segments.at(-1)!.state.tick;
    this.cut = segments[0]!.cut?.reason ?? null;
    this.result = segments.at(-1)!.result;
    this.seek(this.firstTick);
  }

  get tick(): number {
    return this.#shown.tick;
  }

  get time(): number {
    return this.#shown.clock / clockRate(this.#simulation.rules);
  }

  get roster(): readonly RosterEntry[] {
    return this.#shown.roster;
  }

  get options(): unknown {
    return this.#simulation.options;
  }

  play(): void {
    if (this.tick >= this.lastTick) this.seek(this.firstTick);
    if (this.paused) this.#lastMs = null;
    this.paused = false;
  }

  pause(): void {
    this.paused = true;
  }

  on(name: string, listener: Listener, options?: object): () => void {
    checkChoice(options, "when", ["drawn"]);
    const names = this.#segments.flatMap(({ rules }) => rules.game.layout.events.map((event) => event.name));
    indexOfName([...new Set(names)], name, "events");
    const entry = [name, listener] as const;
    this.#listeners.add(entry);
    return () => void this.#listeners.delete(entry);
  }

  seek(tick: number): void {
    this.#seeks++;
    const target = Math.min(this.lastTick, Math.max(this.firstTick, tick || 0));
    let index = this.#segments.length - 1;
    while (index > 0 && this.#segments[index]!.segment.startTick > target) index--;
    while (index > 0 && this.#rewindsBeforeStart(index)) index--;
    const canGoOn = this.#shown && target >= this.#position && this.#segmentIndex >= index;
    if (!canGoOn) this.#open(index);
    this.#moveTo(target, false);
  }

  view(nowMs = (globalThis as { performance?: { now(): number } }).performance?.now() ?? Date.now()): unknown {
    const elapsedMs = Math.min(MAX_STEP_MS, nowMs - (this.#lastMs ?? nowMs));
    const turns = this.#simulation.rules.game.mode === "turns";
    const rate = turns ? TURNS_A_SECOND : this.#simulation.rules.game.tickRate;
    this.#lastMs = nowMs;
    if (!this.paused)
      this.#moveTo(Math.min(this.lastTick, this.#position + Math.max(0, (elapsedMs * rate * this.speed) / 1000)), true);
    if (this.#position >= this.lastTick) this.paused = true;
    const frame = turns ? this.#shown.frame : this.#timeline.at(Math.min(this.#position, this.#timeline.newest.tick));
    return this.#readView(frame, (id) => id);
  }

  /** Whether a rule may rewind to before this segment's start. If so, seeking must simulate from the segment before. */
  #rewindsBeforeStart(index: number): boolean {
    const { segment, rules } = this.#segments[index]!;
    const firstSecond = this.#segments
      .slice(index, index + 2)
      .flatMap(({ entries }) => entries.slice(0, rules.game.tickRate + 2));
    return segment.start === "previous" && firstSecond.some(([record]) => record.rewinds);
  }

  #open(index: number): void {
    const { segment, rules } = this.#segments[index]!;
    this.#segmentIndex = index;
    this.#simulation?.engine?.free();
    this.#simulation = startOf(rules, segment, this.#segments[index - 1]?.segment);
    this.#shown = this.#simulation.state;
    this.#readView = createWorldReader(rules.game.layout.tables);
    this.#timeline = new Timeline(rules.game.layout.tables);
    this.#timeline.push(this.#shown);
    this.#pendingEvents = [];
  }

  #moveTo(position: number, firesEvents: boolean): void {
    for (;;) {
      const { state } = this.#simulation;
      if (state.tick > position) break;
      this.#shown = state;
      const seeks = this.#seeks;
      this.#position = state.tick;
      for (const event of this.#pendingEvents.splice(0))
        if (firesEvents && seeks === this.#seeks) this.#fire(event, state.tick);
      // A listener may have called `seek` or `pause`.
      if (seeks !== this.#seeks) return;
      if (firesEvents && this.paused) position = state.tick;
      const { segment, entries } = this.#segments[this.#segmentIndex]!;
      const entry = entries[state.tick - segment.startTick];
      const next = this.#segments[this.#segmentIndex + 1];
      if (entry) {
        this.#pendingEvents = this.#simulation.advance(entry[0]).events;
        // If the rules changed without a new version, playback diverges. Correct it at each segment's stored state.
        const { state: reached } = this.#simulation;
        if (
          reached.tick === segment.state.tick &&
          hashState(reached, 2) !== hashState(checkStateValues(this.#simulation.rules, segment.state), 2)
        )
          this.#simulation.load(segment.state);
        this.#timeline.push(this.#simulation.state, 1);
      } else if (!next) break;
      else if (next.segment.start === "previous") {
        this.#segmentIndex++;
        enter(this.#simulation, next.segment);
      } else this.#open(this.#segmentIndex + 1);
    }
    // A match that outgrew its replay has a gap, which play skips.
    this.#position = Math.max(position, this.#shown.tick);
  }

  #fire({ index, payload }: TickEvent, tick: number): void {
    const { name, type } = this.#simulation.rules.game.layout.events[index]!;
    for (const [wanted, listener] of this.#listeners) if (wanted === name) listener(unpack(type, payload), { tick });
  }
}

/**
 * Plays a replay through the same `view()` as a live match. For one that spans a deploy, pass each version's rules.
 *
 * @example
 * const player = playReplay(rules, await match.replay());
 * draw(player.view());
 */
export function playReplay<S extends Schema>(
  rules: Rules<S> | readonly [Rules<S>, ...Rules[]] | readonly Rules<S>[],
  bytes: Uint8Array | ArrayBuffer,
): ReplayPlayer<Definition<S>> {
  return new Player(rules, bytes) as unknown as ReplayPlayer<Definition<S>>;
}
