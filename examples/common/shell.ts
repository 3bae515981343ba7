// Everything around a game: joining, the top bar, the dev tools, the waiting room and the result.
import type { Definition, Game, Result, Rules } from "edgetick";
import type { Match } from "edgetick/client";
import { matchBar } from "./bar.ts";
import { offerDevtools } from "./devtools.ts";
import { button, element, keyed, link, messageOf, patch } from "./dom.ts";
import { type EnterOptions, enter, problemDialog, rememberMatch } from "./enter.ts";
import { hrefOf, newMatchHref, pageGame, topLink } from "./links.ts";
import { inPlayground } from "./player.ts";
import { type ResultDetails, describeRating, resultDialog } from "./result.ts";
import { type Action, isOnline, waitingRoom } from "./room.ts";

/** What a game may add to the shell. */
export interface Extras {
  /** Gives the dev tools a Ghost switch. */
  onGhost?: (shown: boolean) => void;
  /** Puts each seat's score in the result. */
  scoreOf?: ResultDetails["scoreOf"];
  /** Set by a game that draws its own waiting room and result. */
  drawsRoom?: boolean;
}

export type Start<G extends Definition> = (
  match: Match<G>,
  shell: Extras & { readonly rematch: () => Promise<void> },
) => (() => void) | void;

/**
 * Enters the match that the URL asks for, and hands it to `start`. A rematch calls the clean-up that `start` returned
 * and then `start` again; with no clean-up, it reloads the page.
 */
export function play<G extends Definition>(definition: G, start: Start<G>, options?: EnterOptions<G>): void {
  enter(definition, options).then(
    (match) => showMatch(definition, match, start),
    // `enter` has shown the reason.
    () => {},
  );
}

/** Hands a match to `start`, and puts the shell around it and around each rematch. */
export function showMatch<G extends Definition>(definition: G, match: Match<G>, start: Start<G>): void {
  const shell = {
    rematch: rematchOnce(match, (next) => {
      if (!cleanUp) return location.reload();
      cleanUp();
      unmount();
      match.leave();
      showMatch(definition, next, start);
    }),
  };
  const cleanUp = start(match, shell);
  const unmount = mountShell(definition, match, shell);
}

/** However often the result is called, it joins one rematch. It can be tried again if that fails. */
function rematchOnce<G extends Definition>(match: Match<G>, show: (next: Match<G>) => void): () => Promise<void> {
  let joining: Promise<void> | undefined;
  async function join(): Promise<void> {
    const next = await match.rematch().catch((error: unknown) => {
      joining = undefined;
      throw error;
    });
    if (isOnline(next)) rememberMatch(next);
    show(next);
  }
  return () => (joining ??= join());
}

/** The first click of a double click changes what is under the pointer, so the second would press something else. */
function ignoreSecondClick(event: MouseEvent): void {
  if (event.detail < 2 || !(event.target as Element).closest(":is(main, .overlay) :is(button, a)")) return;
  event.preventDefault();
  event.stopPropagation();
}

/** Shows a match's bar and dialogs, and returns the function that removes them. */
export function mountShell<G extends Definition>(
  definition: G,
  match: Match<G>,
  extras: Extras & { readonly rematch?: () => Promise<void> } = {},
): () => void {
  const given = definition as unknown as Game | Rules;
  const { teams } = "game" in given ? given.game : given;
  const { onGhost, scoreOf, drawsRoom, rematch = rematchOnce(match, () => location.reload()) } = extras;
  const devtools = offerDevtools(match, onGhost);
  const { bar, stop: stopBar } = matchBar(match, devtools.toggle);
  const overlay = element("div", { className: "overlay" });
  const shell = element("div", {}, bar, overlay);
  const hasRecord = match.seat >= 0 && isOnline(match);
  let refusal = "";
  let rating: string | undefined;
  let ratingAsked: Promise<unknown> | undefined;

  function refuse(message: string): void {
    refusal = message;
    render();
  }

  const action: Action = (label, request, className) =>
    button(
      label,
      () =>
        void request().then(
          () => refuse(""),
          (error: unknown) => refuse(messageOf(error)),
        ),
      className,
    );

  function resultOf(result: Result): HTMLElement {
    const { seat, roster, code } = match;
    const mayFollow = seat >= 0 || roster.some((player) => player.rematch);
    return resultDialog(
      result,
      { seat, roster, scoreOf, rating },
      mayFollow && action(seat >= 0 ? "Rematch" : "Watch the rematch", rematch, "primary"),
      hasRecord && link("Watch the replay", hrefOf("replay.html", { code })),
      isOnline(match) && topLink("New match", newMatchHref()),
      hasRecord && !inPlayground && link("History", hrefOf("/history/", { game: pageGame })),
    );
  }

  function currentDialog(): HTMLElement | null {
    const { status, result, error } = match;
    if (status === "closed") return problemDialog(error ? "Disconnected" : "You have left", error?.message ?? "");
    if (drawsRoom) return null;
    if (result) return resultOf(result);
    return status === "waiting" ? waitingRoom(match, teams, action) : null;
  }

  function render(): void {
    if (!shell.isConnected) return;
    // For a game's CSS.
    Object.assign(document.body.dataset, { seat: match.seat, status: match.status });
    const shown = currentDialog();
    shown?.append(keyed("refusal", element("p", { className: "problem", role: "alert" }, refusal)));
    patch(overlay, [shown && keyed(match.status, shown)]);
    if (!match.result || !hasRecord || drawsRoom) return;
    // The result is worth showing even if the rating cannot be fetched.
    ratingAsked ??= describeRating(definition, match.code).then((text) => ((rating = text), render()), console.warn);
  }

  const stops = [stopBar, devtools.stop, match.onStatus(render), match.onRoster(render)];
  // For the browser's console: try `match.stats`.
  Object.assign(window, { match });
  addEventListener("click", ignoreSecondClick, { capture: true });
  document.body.append(shell);
  render();
  return () => {
    for (const stop of stops) stop();
    shell.remove();
  };
}
