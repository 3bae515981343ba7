// What a page shows until it has a match: the question of a name, the search, and the reason if it fails.
import { type Definition, EdgetickError } from "edgetick";
import type { Client, CreateOptions, Match, QueueOptions, QueueStatus, createClient } from "edgetick/client";
import { topBar } from "./bar.ts";
import { button, dialog, element, link, messageOf, row } from "./dom.ts";
import {
  ADDRESS_NOTICE,
  chosenPlace,
  findCode,
  frontHref,
  hrefOf,
  hrefOfGame,
  newMatchHref,
  topLink,
} from "./links.ts";
import { hasName, makeClient, savePlayerName, suggestedName } from "./player.ts";

const { code, watch, create, start, queue } = Object.fromEntries(new URLSearchParams(location.search));

export interface EnterOptions<G extends Definition> {
  /** Makes the client, in place of `createClient`. */
  readonly connect?: typeof createClient;
  /** More options for a match that this page makes. */
  readonly create?: CreateOptions<G>;
  readonly signal?: AbortSignal;
}

/** Each way into a match is one call. A lockstep game passes its rules as the definition. */
function joinAsUrlSays<G extends Definition>(
  client: Client,
  definition: G,
  { signal, onStatus }: QueueOptions,
  extra?: CreateOptions<G>,
): Promise<Match<G>> {
  if (code) return client.join(definition, code, { signal });
  if (watch) return client.watch(definition, watch, { signal });
  if (queue) return client.queue(definition, { name: queue, onStatus, signal });
  if (create === undefined) return client.quickPlay(definition, { signal });
  const waits = start === "host" ? start : undefined;
  return client.create(definition, { public: create === "public", start: waits, signal, ...extra });
}

/** Joins the match that the page's URL asks for. If that fails, it shows why and then rejects. */
export async function enter<G extends Definition>(definition: G, options: EnterOptions<G> = {}): Promise<Match<G>> {
  const overlay = element("div", { className: "overlay" });
  const bar = topBar(document.title);
  const shell = element("div", {}, bar, overlay);
  document.body.append(shell);
  if (code && !hasName()) await askName(overlay);

  const cancel = new AbortController();
  const search = describeSearch();
  const home = bar.querySelector("a")!;
  // The page must stay until the server has heard, or the next player in the queue would be matched with nobody.
  home.onclick = (event) => (event.preventDefault(), cancel.abort());
  options.signal?.addEventListener("abort", () => (cancel.abort(), shell.remove()));
  const cancelButton = button("Cancel", () => cancel.abort());
  overlay.replaceChildren(dialog(queue ? "Ranked queue" : "Joining…", search.line, row(cancelButton)));
  try {
    const client = makeClient(options.connect);
    const waiting = { signal: cancel.signal, onStatus: search.onStatus };
    const match = await joinAsUrlSays(client, definition, waiting, options.create);
    rememberMatch(match);
    shell.remove();
    return match;
  } catch (error) {
    home.onclick = null;
    if (!cancel.signal.aborted) await showFailure(overlay, error);
    else if (!options.signal?.aborted) location.assign(frontHref);
    throw error;
  } finally {
    search.stop();
  }
}

/** Puts the match in the URL, so that a reload returns to the same seat. */
export function rememberMatch(match: { readonly code: string; readonly seat: number }): void {
  history.replaceState(null, "", hrefOf("", match.seat < 0 ? { watch: match.code } : { code: match.code }));
  // The playground waits for its first frame's code, and sends the other frames there.
  window.frameElement?.dispatchEvent(new CustomEvent("entered", { detail: match.code }));
}

/** Somebody who follows an invitation has not seen the front page, where a name is typed. */
function askName(overlay: HTMLElement): Promise<void> {
  const field = element("input", { value: suggestedName(), dir: "auto", required: true });
  field.setAttribute("autocomplete", "nickname");
  const join = element("button", { className: "primary" }, "Join");
  const form = element("form", { className: "row" }, element("label", {}, "Your name", field), join);
  overlay.replaceChildren(
    dialog("You are invited", form, chosenPlace && element("p", { className: "muted" }, ADDRESS_NOTICE)),
  );
  field.focus();
  field.select();
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      savePlayerName(field.value);
      resolve();
    };
  });
}

/** A queue reports every few seconds, so the line counts the seconds in between by itself. */
function describeSearch(): { line: HTMLElement; onStatus(this: void, status: QueueStatus): void; stop(): void } {
  const line = element("p", { className: "muted" }, "Looking for a seat.");
  let timer: ReturnType<typeof setInterval> | undefined;
  return {
    line,
    onStatus({ state, waiting, waitedMs, worldwide }) {
      const sinceMs = performance.now() - waitedMs;
      function show(): void {
        const seconds = Math.floor((performance.now() - sinceMs) / 1000);
        line.textContent =
          state === "matched"
            ? "Found a match. Waiting for the others."
            : `Searching ${worldwide ? "worldwide" : "nearby"} for ${seconds} s, with ${waiting} in the queue.`;
      }
      clearInterval(timer);
      timer = setInterval(show, 250);
      show();
    },
    stop: () => clearInterval(timer),
  };
}

async function showFailure(overlay: HTMLElement, error: unknown): Promise<void> {
  const cause = error instanceof EdgetickError ? error.code : null;
  const typed = code ?? watch;
  // The code may be another game's.
  const found = typed && cause === "not_found" && (await findCode(typed).catch(() => null));
  if (found) return location.replace(hrefOfGame(found.game, "", { [code ? "code" : "watch"]: found.code }));
  const mayWatch = code && (cause === "full" || cause === "locked");
  const watchLink = mayWatch ? link("Watch it", hrefOf("", { watch: code }), "button primary") : null;
  overlay.replaceChildren(problemDialog("Could not join", messageOf(error), watchLink));
}

export function problemDialog(title: string, message: string, bestWay: HTMLElement | null = null): HTMLElement {
  const ways = row(
    bestWay,
    topLink("Find a match", newMatchHref(), bestWay ? "button" : "button primary"),
    button("Try again", () => location.reload()),
  );
  return dialog(title, element("p", { role: "alert" }, message), ways);
}
