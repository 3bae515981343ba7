// What the console's routes answer, and its page reads. Some of it passes between objects, so keys keep their spelling.

export const ACTIONS = ["kick", "end", "signal", "replay", "ban", "unban", "forget"] as const;

export interface AuditEntry {
  readonly atMs: number;
  readonly operator: string;
  readonly action: (typeof ACTIONS)[number];
  readonly game: string | null;
  readonly code: string | null;
  /** Null if the action named no player, or that player has been erased. */
  readonly player: string | null;
  /** The reason, or a signal's name and payload. */
  readonly detail: string;
  /** `"done"`, the code of a refusal, or `"begun"` if the outcome is not known. */
  readonly outcome: string;
}

export interface Occurrence {
  readonly atMs: number;
  readonly code: string;
  readonly matchId: string;
  readonly tick: number;
}

/** Errors that differ only in their numbers and quoted texts. The message and the stack are the newest one's. */
export interface ErrorGroup {
  readonly id: string;
  readonly game: string;
  /** The backend's call that failed, `"create()"` or `"join()"` for a hook, or null if the rules did. */
  readonly call: string | null;
  readonly message: string;
  readonly stack: string;
  readonly count: number;
  readonly firstAtMs: number;
  /** Newest first. */
  readonly recent: Occurrence[];
}

export const RANGES = ["hour", "day", "week", "month"] as const;
export type Range = (typeof RANGES)[number];

export interface Totals {
  readonly players: number;
  readonly matches: number;
}

/** One step of the graphs. `players` and `matches` are the most that were counted in it. */
export interface Point extends Totals {
  readonly atMs: number;
  /** Null if no queue seated anyone. */
  readonly meanWaitMs: number | null;
  readonly longestWaitMs: number | null;
  readonly dollars: number;
}

export interface Metrics {
  readonly now: Totals;
  readonly stepMs: number;
  readonly points: Point[];
}

export interface SignalForm {
  readonly name: string;
  /** A payload with every field at its default. */
  readonly template: Record<string, unknown>;
  readonly fields: {
    readonly name: string;
    /** `"json"` is for lists, maps, optionals and structs. */
    readonly input: "number" | "text" | "checkbox" | "select" | "json";
    /** For text, `max` is the greatest length. */
    readonly min?: number | undefined;
    readonly max?: number | undefined;
    readonly isInteger?: boolean | undefined;
    readonly choices?: string[] | undefined;
  }[];
}

export interface Setup {
  readonly operator: string;
  readonly regions: string[];
  readonly games: { readonly name: string; readonly mode: string; readonly signals: SignalForm[] }[];
}
