// One player's entry in a queue. Requests and entries pass between objects, so their keys keep their spelling.
import type { Region } from "./regions.ts";

/** What a player asks of a queue. */
export interface QueueRequest {
  /** Unique to this entry, so that handing it to another Lobby twice adds it once. */
  readonly id: string;
  readonly player: string;
  readonly name: string;
  readonly queue: string;
  /** The keys are in the order that the queue declares, so equal choices give equal JSON. */
  readonly properties: Readonly<Record<string, string | number | boolean>>;
  readonly party: { readonly key: string; readonly size: number } | null;
  readonly skill: number;
  readonly region: Region;
  /** True if the server chose the region, and the client named none. */
  readonly isNearest?: boolean | undefined;
  /** As in RequestOrigin. Entries from edgetick 0.1.0 have neither. */
  readonly edition?: string | undefined;
  readonly network?: string | undefined;
  /** As in Entrant. It is dropped once the entry is settled. */
  readonly data?: string | undefined;
}

/** The match that a group is going to. */
export interface TargetMatch {
  readonly code: string;
  /** The id of the match to make. Null when the match is already running. */
  readonly newId: string | null;
  readonly region: Region;
}

export type Stage =
  | { readonly is: "waiting" }
  /** "moving" while it is being handed to the worldwide Lobby, and "moved" once that Lobby holds it. */
  | { readonly is: "moving" | "moved" }
  /** Matched, and waiting for the match to confirm the seat. */
  | { readonly is: "placing"; readonly target: TargetMatch; readonly side: number }
  /**
   * The player got no seat. The entry stays until they have been told why. `told` is present if the backend failed:
   * clients take a poll's "busy" as passing and enter again, so that entry stays to refuse them once more.
   */
  | { readonly is: "refused"; readonly code: string; readonly message: string; readonly told?: boolean }
  /** Seated. `told` is set once an answer has carried the pass. Entering the queue after that makes a new entry. */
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
  /** When it was last set to "placed" or "refused". It expires from then, however often the Lobby restarts. */
  readonly settledAtMs?: number | undefined;
}

/** The key of a pool: a queue and a choice of properties. Only players in the same pool are matched together. */
export const poolOf = ({ queue, properties }: QueueRequest): string => JSON.stringify([queue, properties]);
/** The key that a party's members share. A player alone has a key of their own. */
export const partyOf = (request: QueueRequest): string =>
  JSON.stringify([
    request.queue,
    request.properties,
    request.party ? [request.party.key, request.party.size] : request.player,
  ]);
export const isSearching = ({ stage }: QueueEntry): boolean =>
  stage.is === "waiting" || stage.is === "moving" || stage.is === "moved";
export const isSettled = ({ stage }: Pick<QueueEntry, "stage">): boolean =>
  stage.is === "placed" || stage.is === "refused";

/** Whether a Lobby with these queues and this edition can match the player. After a deploy, either may be the older. */
export const canServe = (
  queues: ReadonlyMap<string, unknown>,
  edition: string | undefined,
  request: QueueRequest,
): boolean => queues.has(request.queue) && (request.edition ?? edition) === edition;

/** The stage of an entry whose refusal must end the search, even if its code is one that clients retry. */
export function finalRefusal(code: string, message: string): Stage {
  return { is: "refused", code, message, ...(code === "busy" && { told: false }) };
}

/** What two members of one party disagree on, for an error message. */
export function disagreementOf(one: QueueRequest, other: QueueRequest): string {
  const describe = (what: string, a: unknown, b: unknown): string =>
    `${what}: ${JSON.stringify(a)} and ${JSON.stringify(b)}`;
  if (one.queue !== other.queue) return describe("queues", one.queue, other.queue);
  if (poolOf(one) !== poolOf(other)) return describe("properties", one.properties, other.properties);
  return describe("sizes", one.party?.size, other.party?.size);
}

export function meanSkill(entries: readonly QueueRequest[]): number {
  return entries.reduce((sum, { skill }) => sum + skill, 0) / entries.length;
}
