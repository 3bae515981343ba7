import type { UndoLog } from "./undo-log.ts";

/** What the parts of one tracked world share. */
export class Tracking {
  /** Set while a command runs. Whatever the rules are handed saves itself here first. */
  undo: UndoLog | null = null;
  /** Whether every entity that has an object is compared on every tick, handed out or not. */
  comparesAll = false;
  /** Whether each capture replaces every nested object, so that one which was kept stays as it was. */
  renewsObjects = false;
  /** The first field that was found changed though its entity had not been handed out, such as `units[3].x`. */
  strayWrite: string | null = null;
  /** The field on which a capture last failed. */
  failedField: object | null = null;
}
