import type { Rules } from "../game/rules.ts";
import type { TableLayout } from "../schema/layout.ts";
import { ID, OWNER_CELL, findRow } from "../world/frame.ts";
import { mergeAsDrawn } from "../world/merge-predicted.ts";
import { type WorldReader, createWorldReader } from "../world/readonly-world.ts";
import { Timeline } from "../world/timeline.ts";
import { predicts } from "./stepper.ts";

/** Covers a 250 ms round trip with its buffers. More lets a slow player shoot those who have long since taken cover. */
const DEFAULT_MAX_REWIND_MS = 400;

/** The recent frames that `ctx.rewind` looks back into. */
export class History extends Timeline {
  readonly windowTicks: number;
  /** The first release left out an entity that the seat had given away. Its replays need that to run as they did. */
  omitsGivenAway = false;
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
    if (mode === "lockstep") return this.#read(past);
    const player = { predicts: (table: TableLayout, owner: number): boolean => predicts(table, owner, seat) };
    const frame = mergeAsDrawn(player, layout.tables, past, present);
    if (!this.omitsGivenAway) return this.#read(frame);
    const kept = layout.tables.map((table, index) =>
      table.predict === "owner"
        ? frame[index]!.filter(
            (row) => row[OWNER_CELL] === seat || findRow(past[index]!, row[ID])?.[OWNER_CELL] !== seat,
          )
        : frame[index]!,
    );
    return this.#read(kept);
  }
}
