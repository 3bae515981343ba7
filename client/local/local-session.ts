import type { Rules } from "../../src/core/game/rules.ts";
import type { Pass } from "../../src/core/protocol/messages.ts";
import type { Environment } from "../connection/ports.ts";
import { Session } from "../session/session.ts";
import type { PausableClock } from "./pausable-clock.ts";

/** Input goes this long before its tick, not a whole tick before. It covers the rounding of timers and timing reports. */
const INPUT_SLACK_MS = 4;

/** A Session whose match runs in the same page, on the same clock. While that is stopped, it sends and changes nothing. */
export class LocalSession extends Session {
  readonly #clock: PausableClock;

  constructor(rules: Rules, pass: Pass, environment: Environment, clock: PausableClock) {
    super(rules.game, rules, pass, environment);
    this.topology = { kind: "local" };
    this.#clock = clock;
  }

  override poll(): void {
    if (!this.#clock.isRunning) return this.listeners.drain();
    if (this.netcode) this.netcode.extraLeadTicks = Math.min(0, (INPUT_SLACK_MS * this.game.tickRate) / 1000 - 1);
    super.poll();
  }

  /** The clock waits for its timers, so a late one would otherwise show as a stutter. */
  override view(): unknown {
    this.#clock.catchUp();
    return super.view();
  }

  /** A press during a pause is dropped, since it would be stale when play resumes. */
  override press(index: number): void {
    if (this.#clock.isRunning) super.press(index);
  }
}
