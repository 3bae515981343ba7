import { type DependencyList, useEffect, useRef, useState } from "react";
import { EdgetickError, messageOf } from "../../src/core/errors.ts";
import type { Definition } from "../../src/core/game/definition.ts";
import type { Match } from "../api/match.ts";

/** Both are null while the join is under way. */
export interface Joining<G extends Definition = Definition> {
  readonly match: Match<G> | null;
  /** Why the join failed. Anything else that `join` threw is the `cause` of one with code `"join_failed"`. */
  readonly error: EdgetickError | null;
}

const STILL_JOINING = { match: null, error: null };

function asEdgetickError(error: unknown): EdgetickError {
  return error instanceof EdgetickError ? error : new EdgetickError("join_failed", messageOf(error), { cause: error });
}

/**
 * Holds a seat for as long as the component is mounted. When it unmounts or `deps` change, a join under way is aborted
 * and a joined match is left, or with `keepSeat` only disconnected. Pass the signal on to the client. With `null` for
 * `join`, it joins nothing.
 *
 * @example
 * const { match, error } = useJoin((signal) => client.join(game, code, { signal }), [code]);
 */
export function useJoin<G extends Definition>(
  join: ((signal: AbortSignal) => Promise<Match<G>>) | null,
  deps: DependencyList = [],
  { keepSeat = false }: { readonly keepSeat?: boolean } = {},
): Joining<G> {
  const keys = [join === null, ...deps];
  const [settled, setSettled] = useState<{ keys: DependencyList; joining: Joining<G> } | null>(null);
  const previous = useRef<Promise<void> | null>(null);

  useEffect(() => {
    if (!join) return undefined;
    const controller = new AbortController();
    const { signal } = controller;
    const attempt = async (earlier: Promise<void> | null): Promise<void> => {
      // A player has one seat in a match, so an earlier join must give its seat back before this one takes it.
      // The wait also outlasts StrictMode's trial mount, which therefore sends nothing.
      await earlier;
      if (signal.aborted) return;
      try {
        const match = await join(signal);
        const close = (): void => (keepSeat ? match.disconnect() : match.leave());
        if (signal.aborted) return close();
        signal.addEventListener("abort", close);
        setSettled({ keys, joining: { match, error: null } });
      } catch (error) {
        if (!signal.aborted) setSettled({ keys, joining: { match: null, error: asEdgetickError(error) } });
      }
    };
    previous.current = attempt(previous.current);
    return () => {
      controller.abort();
      setSettled(null);
    };
  }, keys);

  // The render in which `deps` change comes before the clean-up, and must not show the old match.
  return settled?.keys.every((key, index) => Object.is(key, keys[index])) ? settled.joining : STILL_JOINING;
}
