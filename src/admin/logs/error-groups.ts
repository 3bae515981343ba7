// Groups errors, so that a storm of one error is one row and a count.
import { hashText } from "../../core/codec/hash.ts";
import type { MatchErrorEvent } from "../../match/events/match-event.ts";
import type { ErrorGroup } from "../answers.ts";
import { redactor } from "./redact.ts";

/** More kinds than anyone would read. Those that were seen longest ago go first. */
export const MAX_ERROR_GROUPS = 100;
/** Several, since a match's replay may have been deleted. */
const RECENT_OCCURRENCES = 5;

export const lastAtMsOf = ({ recent }: ErrorGroup): number => recent[0]!.atMs;

/** A group of one. It holds none of `people`, the ids and names of those in the match, so there is nothing to erase later. */
export function groupOf(error: MatchErrorEvent, people: readonly string[]): ErrorGroup {
  const { game, call, atMs, code, matchId, tick } = error;
  const [message, stack] = [error.message, error.stack].map(redactor(people, "[player]")) as [string, string];
  // The place of the throw is part of the kind, but its line moves with each deploy.
  const place = /^\s+at .*/m.exec(error.stack)?.[0] ?? "";
  const kind = `${message} ${place}`.replace(/"(?:[^"\\]|\\.)*"|[\w-]*\d[\w-]*/g, "#");
  const id = `${game}/${call ?? ""}/${hashText(kind) >>> 0}`;
  return { id, game, call, message, stack, count: 1, firstAtMs: atMs, recent: [{ atMs, code, matchId, tick }] };
}

export function mergeGroup(known: ErrorGroup | undefined, more: ErrorGroup): ErrorGroup {
  if (!known) return more;
  const recent = [...more.recent, ...known.recent]
    .sort((a, b) => b.atMs - a.atMs)
    .filter(({ matchId }, index, all) => all.findIndex((one) => one.matchId === matchId) === index);
  return {
    ...(lastAtMsOf(known) > lastAtMsOf(more) ? known : more),
    count: known.count + more.count,
    firstAtMs: Math.min(known.firstAtMs, more.firstAtMs),
    recent: recent.slice(0, RECENT_OCCURRENCES),
  };
}

/** Merges those with one id, and gives the newest groups first. */
export function mergeGroups(groups: Iterable<ErrorGroup>): ErrorGroup[] {
  const byId = new Map<string, ErrorGroup>();
  for (const group of groups) byId.set(group.id, mergeGroup(byId.get(group.id), group));
  return [...byId.values()].sort((a, b) => lastAtMsOf(b) - lastAtMsOf(a)).slice(0, MAX_ERROR_GROUPS);
}
