import type { Rules } from "../game/rules.ts";
import { type Frame, ID, OWNER_CELL, findRow } from "../world/frame.ts";
import { readWorld } from "../world/readonly-world.ts";
import { Timeline } from "../world/timeline.ts";
import { predicts } from "./stepper.ts";

/** Covers a 250 ms round trip with its buffers. More lets a slow player shoot those who have long since taken cover. */
const DEFAULT_MAX_REWIND_MS = 400;

/** The recent frames that `ctx.rewind` looks back into. */
export class History extends Timeline {
  readonly windowTicks: number;
  readonly #rules: Rules;

  constructor(rules: Rules) {
    super(rules.game.layout.tables);
    this.#rules = rules;
    const windowMs = rules.game.mode === "turns" ? 0 : (rules.hooks.maxRewindMs ?? DEFAULT_MAX_REWIND_MS);
    this.windowTicks = (windowMs * rules.game.tickRate) / 1000;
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
      const own = present[index]!.filter((row) => predicts(table, row[OWNER_CELL], seat));
      const others = past[index]!.filter((row) => !predicts(table, row[OWNER_CELL], seat) && !findRow(own, row[ID]));
      return [...own, ...others].sort((a, b) => a[ID] - b[ID]);
    });
    return readWorld(layout.tables, frame);
  }
}
