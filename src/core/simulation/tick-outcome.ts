import type { Subject } from "./audience.ts";
import type { Requests } from "./backend-context.ts";
import type { Round } from "./sealed/round.ts";
import type { Cause, Emitted } from "./stepper.ts";

export interface TickEvent extends Emitted {
  /** For an audience of viewers: the entity that they must see. */
  readonly subject?: Subject;
}

/** An entity spawned by code that a client also runs. */
export interface Birth {
  readonly table: number;
  readonly id: number;
  readonly cause: Cause;
}

/** What a tick produced besides its state. */
export interface TickOutcome extends Requests {
  readonly events: TickEvent[];
  readonly births: Birth[];
  /** For each command of the record: null, or why it was refused. */
  readonly refusals: (string | null)[];
  readonly finishedRounds: Round[];
  /** Whose commands want this tick stored before it is shown. `NO_SEAT` stands for any other rule. */
  readonly commits: number[];
  /** What `ctx.rewind` gave for each seat that it was asked about. Only their view times need recording. */
  readonly rewound: Map<number, unknown>;
}

export function emptyOutcome(): TickOutcome {
  return {
    events: [],
    births: [],
    refusals: [],
    finishedRounds: [],
    commits: [],
    calls: [],
    kicks: [],
    rewound: new Map(),
  };
}
