// What a game lets spectators, players and hosts do.

/** Where the host may do something: in any match, only in one that is not public, or nowhere. */
export type HostPower = "always" | "private" | "never";

export interface Policy {
  /** Whether anyone with the code may watch. A shared screen may in any case. Default true. */
  readonly spectators?: boolean;
  /**
   * Who may download an ended match's replay, which shows all that was hidden: those who played (the default), anyone
   * with the code, or only your own code and the console.
   */
  readonly replays?: "players" | "anyone" | "operator";
  /** Default `"always"`. The host of a queue's match, or of one with named players, never may. */
  readonly kick?: HostPower;
  /** As `kick`. */
  readonly lock?: HostPower;
}

const HOST_POWERS = ["always", "private", "never"] as const;

export const POLICY_VALUES: { readonly [Name in keyof Policy]-?: readonly NonNullable<Policy[Name]>[] } = {
  spectators: [true, false],
  replays: ["players", "anyone", "operator"],
  kick: HOST_POWERS,
  lock: HOST_POWERS,
};

export function wholePolicy({
  spectators = true,
  replays = "players",
  kick = "always",
  lock = "always",
}: Policy = {}): Required<Policy> {
  return { spectators, replays, kick, lock };
}
