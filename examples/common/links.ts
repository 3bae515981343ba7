// The addresses of the example pages. Each game's pages are in the folder of its name.
import { link } from "./dom.ts";

const query = new URLSearchParams(location.search);

/** The URL's `on`, which is "player" or "mesh" when the player has chosen that over the edge. */
export const chosenPlace = query.get("on");
/** What to tell somebody before they play off the edge. */
export const ADDRESS_NOTICE = "Players learn each other's IP addresses.";
/** The game that this page is about: its folder, or for the playground and the history, its `?game=`. */
export const pageGame = query.get("game") ?? location.pathname.split("/")[1]!;
/** The front page, with this page's game still chosen. */
export const frontHref = `/#${pageGame}${chosenPlace ? `/${chosenPlace}` : ""}`;

/** A link to a page that keeps the choice of where the match runs. */
export function hrefOf(page: string, fields: Record<string, string> = {}, on = chosenPlace): string {
  const search = new URLSearchParams({ ...(on && { on }), ...fields }).toString();
  return search ? `${page}?${search}` : page;
}

/** A link to a page of the game that the Worker serves under this name, such as "flag" or "flag-player". */
export function hrefOfGame(served: string, page: string, fields: Record<string, string>): string {
  const [folder, on = null] = served.split("-");
  return hrefOf(`/${folder}/${page}`, fields, on);
}

/** Asks the server which game a typed code belongs to. It rejects with the server's reason. */
export async function findCode(typed: string): Promise<{ game: string; code: string }> {
  // A path treats dots as steps, and the server ignores punctuation anyway.
  const response = await fetch(`/v1/codes/${encodeURIComponent(typed.replaceAll(".", "-") || "-")}`);
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error.message);
  return answer;
}

/** In the playground this starts every frame afresh, so that they stay in one match. */
export function newMatchHref(): string {
  return window.frameElement ? parent.location.href : hrefOf("./");
}

/** A link that leaves the playground's frame, if the page is in one. */
export function topLink(label: string, href: string, className?: string): HTMLAnchorElement {
  return Object.assign(link(label, href, className), { target: "_top" });
}
