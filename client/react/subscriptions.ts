// The hooks that read a joined match. Each renders its component again only when what it returns has changed.
import { useCallback, useEffect, useLayoutEffect, useRef, useSyncExternalStore } from "react";
import type { ConfirmedWorld, Definition, EventName, Part, Team } from "../../src/core/game/definition.ts";
import type { Value } from "../../src/core/schema/fields.ts";
import type { EventInfo, ListenOptions, Match, Player, Status } from "../api/match.ts";
import { isSameData } from "./same-data.ts";

function useMatchValue<G extends Definition, Read>(
  match: Match<G>,
  topic: "onStatus" | "onRoster" | "onSnapshot",
  read: () => Read,
): Read {
  const subscribe = useCallback((changed: () => void) => match[topic](changed), [match, topic]);
  return useSyncExternalStore(subscribe, read);
}

/** The match's status. `match.result` and `match.error` are set by the time that it is `"ended"` or `"closed"`. */
export function useStatus<G extends Definition>(match: Match<G>): Status {
  return useMatchValue(match, "onStatus", () => match.status);
}

/** The match's roster. It also renders again when `match.locked` changes. */
export function useRoster<G extends Definition>(match: Match<G>): readonly Player<Team<G>>[] {
  return useMatchValue(match, "onRoster", () => match.roster);
}

/**
 * A selection from `match.confirmed`. It stays the same object, and causes no render, for as long as it holds the same
 * data, so `select` may be written inline and may build arrays and objects.
 *
 * @example
 * const scores = useWorld(match, (world) => [...world.players].map((player) => player.score));
 */
export function useWorld<G extends Definition, Selection>(
  match: Match<G>,
  select: (world: ConfirmedWorld<G>) => Selection,
): Selection {
  // Writing this ref during a render is safe: it is only a cache, and is checked against the world and `select`.
  const cache = useRef<{ world: ConfirmedWorld<G>; select: typeof select; selection: Selection } | null>(null);
  return useMatchValue(match, "onSnapshot", () => {
    const world = match.confirmed;
    const last = cache.current;
    if (last?.world === world && last.select === select) return last.selection;
    const fresh = select(world);
    const selection = last && isSameData(last.selection, fresh) ? last.selection : fresh;
    cache.current = { world, select, selection };
    return selection;
  });
}

/**
 * Listens to one of the game's events while the component is mounted. The latest render's listener is the one called.
 *
 * @example
 * useEvent(match, "goal", ({ seat }) => setScorer(seat));
 */
export function useEvent<G extends Definition, Name extends EventName<G>>(
  match: Match<G>,
  name: Name,
  listener: (event: Value<Part<G, "events">[Name]>, info: EventInfo) => void,
  options?: ListenOptions,
): void {
  const latest = useRef(listener);
  useLayoutEffect(() => {
    latest.current = listener;
  });
  const when = options?.when;
  useEffect(() => match.on(name, (event, info) => latest.current(event, info), { when }), [match, name, when]);
}
