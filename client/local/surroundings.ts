import type { Environment } from "../connection/ports.ts";
import type { PausableClock } from "./pausable-clock.ts";

/** What a local match needs from the page or the process. */
export interface Surroundings extends Pick<Environment, "entropy" | "reportError"> {
  readonly clock: PausableClock;
  /** A line for the game's author, such as the stack of a rule that threw. */
  log(line: string): void;
}
