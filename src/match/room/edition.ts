// Keeps players out of a match that runs another definition of the game than their page, as one may after a deploy.
import { fail } from "../../core/errors.ts";
import type { Game } from "../../core/game/game.ts";
import type { AdmissionRoute, Entrant } from "../ports.ts";
import type { Room } from "./room.ts";

/** The code of a refusal that a restart with the newest code may cure. The match's host never passes it on. */
export const OUTDATED = "outdated";

/** A game's version and fingerprint, as one string. A page can play only in a match of its own edition. */
export const editionOf = ({ version, fingerprint }: Game): string => `${version}:${fingerprint}`;

/** The refusal for a page of another edition, when the match has the newest code that it can get. */
export function refuseEdition(own: string, asked: string): never {
  const version = Number.parseInt(own);
  if (Number.parseInt(asked) < version)
    fail("update_needed", `The server has version ${version} of the game. Reload the page to update it.`);
  return fail("busy", "The server is being updated. Try again shortly.");
}

/**
 * Refuses entrants of another edition. A restart makes everybody in the match reload, so only a seat's holder, a
 * rematch's player, or somebody invited to a waiting room gets OUTDATED. Other newcomers get `"locked"`.
 */
export function checkEdition(room: Room, entrants: readonly Entrant[], { edition, by, creates }: AdmissionRoute): void {
  if (edition === undefined || edition === editionOf(room.game)) return;
  const { ended, hasStarted } = room.lifecycle;
  const holdSeats = entrants.some(({ player }) => (room.seatOf(player)?.presence ?? "leaving") !== "leaving");
  if (ended && (by !== "code" || !holdSeats)) fail("ended", "This match has ended.");
  const isInvited = by === "code" && !hasStarted && !room.isLocked;
  if (entrants.length > 0 && (holdSeats || creates || isInvited))
    fail(OUTDATED, "This match runs another version of the game.");
  fail("locked", "This match began under another version of the game, and takes no newcomers. Join another.");
}
