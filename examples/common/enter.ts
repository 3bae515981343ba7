import type { Definition } from "edgetick";
import type { Client, Match, QueueStatus } from "edgetick/client";

/** The URL's `on`, which is "player" or "mesh" when the player has chosen that over the edge. */
export const chosenPlace = new URLSearchParams(location.search).get("on");

/** A link to one of this game's pages that keeps the choice of where the match runs. */
export function hrefOf(page: string, query: Record<string, string> = {}, on = chosenPlace): string {
  const search = new URLSearchParams({ ...(on && { on }), ...query }).toString();
  return search ? `${page}?${search}` : page;
}

/** Joins the match that the page's URL asks for. A lockstep game passes its rules as the definition. */
export async function enterMatch<G extends Definition>(
  client: Client,
  definition: G,
  signal?: AbortSignal,
  onQueueStatus?: (status: QueueStatus) => void,
): Promise<Match<G>> {
  const { code, watch, create, queue } = Object.fromEntries(new URLSearchParams(location.search));
  let match: Match<G>;
  if (code) match = await client.join(definition, code, { signal });
  else if (watch) match = await client.watch(definition, watch, { signal });
  else if (queue) match = await client.queue(definition, { name: queue, onStatus: onQueueStatus, signal });
  else if (create !== undefined) match = await client.create(definition, { public: create === "public", signal });
  else match = await client.quickPlay(definition, { signal });
  rememberMatch(match);
  return match;
}

/** Puts the match in the URL, so that a reload returns to the same seat. */
export function rememberMatch({ code, seat }: { readonly code: string; readonly seat: number }): void {
  history.replaceState(null, "", hrefOf("", seat < 0 ? { watch: code } : { code }));
  // The playground waits for its first frame's code, and sends the other frames there.
  window.frameElement?.dispatchEvent(new CustomEvent("entered", { detail: code }));
}
