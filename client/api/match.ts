// The public types of a joined match.
import type { EdgetickError } from "../../src/core/errors.ts";
import type { Result, RevealOf } from "../../src/core/game/context.ts";
import type {
  CommandName,
  CommandShape,
  ConfirmedWorld,
  Definition,
  EventName,
  HeldInput,
  Options,
  Part,
  PressName,
  SealedName,
  SeenEntity,
  TableName,
  Team,
  View,
} from "../../src/core/game/definition.ts";
import type { PayloadArgument, Value } from "../../src/core/schema/fields.ts";
import type { ListenOptions, Unsubscribe } from "../session/listeners.ts";
import type { Player, Stats, Status, Topology } from "../session/match-source.ts";

export type { ListenOptions, Player, Stats, Status, Topology, Unsubscribe };

export interface EventInfo {
  readonly tick: number;
  /** Whether this client fired the event ahead of the server. It does not fire again when confirmed. */
  readonly predicted: boolean;
  /** Runs `undo` if the server turns out not to emit this predicted event. */
  readonly onCancel: (undo: () => void) => void;
}

export type Removal<G extends Definition> = {
  [Name in TableName<G>]: {
    readonly table: Name;
    /** As it was last seen. */
    readonly entity: SeenEntity<G, Name>;
    /** `"hidden"` means that it still exists, out of this seat's view. */
    readonly reason: "despawned" | "hidden";
  };
}[TableName<G>];

/** The first tick and field at which a lockstep client differed from the server. */
export interface Desync {
  readonly tick: number;
  readonly field: string;
}

export interface Match<G extends Definition = Definition> {
  readonly code: string;
  /** This player's seat. It is -1 for a spectator or a shared screen, which own nothing. */
  readonly seat: number;
  readonly status: Status;
  /** Why the status is `"closed"`, unless `leave` or `disconnect` closed it. */
  readonly error: EdgetickError | null;
  readonly result: Result<Team<G>> | null;
  readonly roster: readonly Player<Team<G>>[];
  readonly options: Options<G>;
  /** Whether the host has stopped others from joining. */
  readonly locked: boolean;
  /** Whether this client is the host, as a player or as a shared screen. `onRoster` tells of a change. */
  readonly isHost: boolean;
  /** The last world from the server. It is a new object whenever it changes. */
  readonly confirmed: ConfirmedWorld<G>;
  /** The tick of `confirmed`. */
  readonly tick: number;
  /** The seconds of play so far, on the clock of `ctx.time`. It runs between snapshots, for countdowns. */
  readonly time: number;
  readonly stats: Stats;
  /** Where the rules run now. It is a new object whenever it changes. For `createClient` it is always the edge. */
  readonly topology: Topology;

  /** The world to draw now: own entities predicted, and the others interpolated. */
  view(): View<G>;
  /** Holds these values until they are changed. A partial object changes only what it names. */
  setInput(input: HeldInput<G>): void;
  /** Sends one press. It counts exactly once, however briefly the key was down. */
  press(name: PressName<G>): void;
  /**
   * Sends a command, which runs exactly once.
   * A refusal rejects with code `"refused"` and the rule's reason as the message.
   */
  command<Name extends CommandName<G>>(name: Name, ...rest: PayloadArgument<CommandShape<G, Name>>): Promise<void>;

  on<Name extends EventName<G>>(
    name: Name,
    listener: (event: Value<Part<G, "events">[Name]>, info: EventInfo) => void,
    options?: ListenOptions,
  ): Unsubscribe;
  onStatus(listener: (status: Status) => void): Unsubscribe;
  onRoster(listener: (roster: readonly Player<Team<G>>[]) => void): Unsubscribe;
  /** Called when the match has moved, with the new `topology`. */
  onTopology(listener: (topology: Topology) => void): Unsubscribe;
  /** Called whenever `confirmed` has moved on. */
  onSnapshot(listener: () => void): Unsubscribe;
  /** Called when an entity despawns or leaves this seat's view. */
  onRemove(listener: (removal: Removal<G>) => void, options?: ListenOptions): Unsubscribe;
  /** Called with a sealed round's outcome, which this client has checked against the hashes itself. */
  onReveal<Name extends SealedName<G>>(name: Name, listener: (reveal: RevealOf<G, Name>) => void): Unsubscribe;
  /** Called when this lockstep client differed from the server and was repaired. */
  onDesync(listener: (desync: Desync) => void): Unsubscribe;

  /** Tells the waiting room whether this player is ready. */
  setReady(ready: boolean): Promise<void>;
  /** Changes team, in the waiting room only. The rules see it as `leave` and then `join`. */
  setTeam(team: Team<G>): Promise<void>;
  /** Starts play. Only the host may. */
  start(): Promise<void>;
  /** Stops others from joining, or lets them again. Only the host may. */
  setLocked(locked: boolean): Promise<void>;
  /** Removes a player, who cannot come back to this match. Only the host may. */
  kick(seat: number): Promise<void>;
  /** Once the match has ended, joins its successor. Everyone who asks gets the same one, and a spectator or screen watches it. */
  rematch(): Promise<Match<G>>;
  /** Once the match has ended, downloads its replay. */
  replay(): Promise<Uint8Array<ArrayBuffer>>;
  /** Gives up the seat at once. */
  leave(): void;
  /** Closes this client and keeps the seat, as closing the page would. */
  disconnect(): void;
}
