// One player's wait in a queue, as a Lobby stores it.
import type { Region } from "./regions.ts";

/** What a player asks of a queue. */
export interface QueueRequest {
  /** Unique to this wait, so that handing it to another Lobby twice adds it once. */
  readonly id: string;
  readonly player: string;
  readonly name: string;
  readonly queue: string;
  /** With their names in one fixed order. */
  readonly properties: Readonly<Record<string, string | number | boolean>>;
  readonly party: { readonly key: string; readonly size: number } | null;
  readonly skill: number;
  readonly region: Region;
}

/** The match that a group is going to. */
export interface TargetMatch {
  readonly code: string;
  /** Null when the match is already running. */
  readonly newId: string | null;
  readonly region: Region;
}

export type Stage =
  | { readonly is: "waiting" }
  /** Being handed to the worldwide Lobby, and then held by it. */
  | { readonly is: "moving" | "moved" }
  | { readonly is: "placing"; readonly target: TargetMatch; readonly side: number }
  /** The match could not be made, and the player has yet to hear why. */
  | { readonly is: "refused"; readonly code: string; readonly message: string }
  /** `told` is set once an answer has carried the pass, after which asking to queue starts a new wait. */
  | {
      readonly is: "placed";
      readonly code: string;
      readonly seat: number | null;
      readonly token: string;
      readonly told: boolean;
    };

export interface QueueEntry extends QueueRequest {
  readonly sinceMs: number;
  readonly stage: Stage;
}

/** Only players in the same pool may meet. */
export const poolOf = ({ queue, properties }: QueueRequest): string => JSON.stringify([queue, properties]);
export const partyOf = (request: QueueRequest): string =>
  JSON.stringify([
    request.queue,
    request.properties,
    request.party ? [request.party.key, request.party.size] : request.player,
  ]);
export const isSearching = ({ stage }: QueueEntry): boolean =>
  stage.is === "waiting" || stage.is === "moving" || stage.is === "moved";

export function meanSkill(entries: readonly QueueRequest[]): number {
  return entries.reduce((sum, { skill }) => sum + skill, 0) / entries.length;
}
