import type { UndoLog } from "./undo-log.ts";

/** What the parts of one tracked world share. */
export class Tracking {
  /** Set while a command runs. Whatever the rules are handed saves itself here first. */
  undo: UndoLog | null = null;
  /** Whether every entity that has an object is compared on every tick, handed out or not. */
  comparesAll = false;
  /** Whether each capture replaces every nested object, so that one which was kept stays as it was. */
  renewsObjects = false;
  /** Whether a tick's rules are running. Between ticks only a test reads the world. */
  areRulesRunning = false;
  /** The field on which a capture last failed. */
  failedField: object | null = null;
  /** The warnings that have yet to be taken. There is one at most for each topic, and the schema bounds the topics. */
  readonly warnings: string[] = [];
  readonly #warnedTopics = new Set<string>();

  /** Notes a likely mistake in the rules that cannot be an error, unless that topic has had its warning. */
  warnOnce(topic: string, warning: string): void {
    if (this.#warnedTopics.has(topic)) return;
    this.#warnedTopics.add(topic);
    this.warnings.push(warning);
  }
}
