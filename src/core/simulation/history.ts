import type { Rules } from "../game/rules.ts";
import { type Frame, OWNER_CELL, type Row } from "../world/frame.ts";
import { mergeRows } from "../world/patch-rows.ts";
import { type WorldReader, createWorldReader } from "../world/readonly-world.ts";
import { Timeline } from "../world/timeline.ts";
import { predicts } from "./stepper.ts";

/** Covers a 250 ms round trip with its buffers. More lets a slow player shoot those who have long since taken cover. */
const DEFAULT_MAX_REWIND_MS = 400;

/** The recent frames that `ctx.rewind` looks back into. */
export class History extends Timeline {
  readonly windowTicks: number;
  readonly #rules: Rules;
  readonly #read: WorldReader;

  constructor(rules: Rules) {
    super(rules.game.layout.tables);
    this.#rules = rules;
    this.#read = createWorldReader(rules.game.layout.tables);
    const windowMs = rules.game.mode === "turns" ? 0 : (rules.hooks.maxRewindMs ?? DEFAULT_MAX_REWIND_MS);
    this.windowTicks = (windowMs * rules.game.tickRate) / 1000;
  }

  /** Drops older frames to save memory. `reachTicks` then shortens, so a replay, which keeps them, still agrees. */
  keepNewest(count: number): void {
    if (this.frames.length > count) this.frames = this.frames.slice(-count);
  }

  /** How far the next tick can look back. Blending reads one frame further, which a restarted match may lack. */
  get reachTicks(): number {
    return Math.min(this.windowTicks, Math.max(1, this.frames.length - 1));
  }

  /** The world as a seat drew it: other entities as of `viewTick`, and those that the seat predicts as they are now. */
  asSeenBy(seat: number, viewTick: number): unknown {
    const { layout, mode } = this.#rules.game;
    const { tick, frame: present } = this.newest;
    const past = viewTick >= tick ? present : this.at(viewTick);
    const frame: Frame = layout.tables.map((table, index) => {
      if (!table.predict || mode === "lockstep") return past[index]!;
      const isOwn = (row: Row | undefined): boolean => !!row && predicts(table, row[OWNER_CELL], seat);
      // An entity that the seat has given away since `viewTick` is left out. Stored replays depend on that.
      return mergeRows(past[index]!, present[index]!, (old, now) => (isOwn(now) ? now : isOwn(old) ? undefined : old));
    });
    return this.#read(frame);
  }
}
