import { type Packed, same } from "../../../src/core/codec/field-type.ts";
import type { RecordedCommand } from "../../../src/core/simulation/state.ts";
import type { PacingContext } from "../../../src/match/pacing/pacing.ts";
import type { Seat } from "../../../src/match/room/seat.ts";
import { type Move, NO_MOVE, UNNUMBERED } from "./part-codec.ts";

/** Half of what a move may hold, since a player's own commands can share it. The rest wait for the next tick. */
const MAX_COMMANDS_A_TICK = 32;

/**
 * Runs one seat's bot on each confirmed tick, and keeps its move for the next part. So a bot acts with a player's
 * delay, on one page alone, and need not be deterministic.
 */
export class BotMoves {
  readonly #context: PacingContext;
  readonly #seat: Seat;
  #held: Packed;
  #isChanged = false;
  #presses = 0;
  readonly #commands: RecordedCommand[] = [];
  /** The tick that the newest of its commands runs in. */
  #commandsTick = 0;

  constructor(context: PacingContext, seat: Seat) {
    const { state, rules } = context.simulation;
    this.#context = context;
    this.#seat = seat;
    this.#held = state.inputs[seat.number] ?? rules.game.layout.input.initial;
  }

  /** Looks at the newest state. Unless the bot `plays`, it only reveals what it committed to while it did. */
  think(plays: boolean): void {
    const { simulation, bots, writes } = this.#context;
    // A bot that cannot see its last command's effect yet would give the command again.
    if (this.#commands.length > 0 || simulation.state.tick < this.#commandsTick) return;
    // Sends are held until every player has fixed a round's hashes, and so are a bot's reveals.
    if (!writes.holdsSends) this.#commands.push(...bots.reveals(this.#seat));
    if (!plays) return;
    const { values, presses, commands } = bots.play(this.#seat, this.#held);
    this.#isChanged ||= !same(values, this.#held);
    this.#held = values;
    this.#presses |= presses;
    for (const command of commands) this.#commands.push(command);
  }

  take(tick: number): Move {
    const taken = this.#commands.splice(0, MAX_COMMANDS_A_TICK);
    const commands = taken.map(([, index, payload]) => ({ number: UNNUMBERED, index, payload }));
    const move = { ...NO_MOVE, values: this.#isChanged ? this.#held : null, presses: this.#presses, commands };
    if (commands.length > 0) this.#commandsTick = tick;
    [this.#isChanged, this.#presses] = [false, 0];
    return move;
  }
}
