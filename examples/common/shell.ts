// Everything around a game: joining, the top bar, the waiting room, the notice of a lost server, and the result.
import type { Definition, EdgetickError, Game, Rules } from "edgetick";
import type { Client, Match, QueueStatus } from "edgetick/client";
import { mountDevtools } from "edgetick/devtools";
import { button, dialog, element, link, messageOf, row, topBar } from "./dom.ts";
import { enterMatch, hrefOf, rememberMatch } from "./enter.ts";
import { inPlayground, makeClient } from "./player.ts";
import { type Action, type Room, type RoomSettings, isOnline, placeOf, resultDialog, waitingRoom } from "./room.ts";

export type Start<G extends Definition> = (match: Match<G>) => (() => void) | void;

/**
 * Enters the match that the URL asks for, and hands it to `start`. A rematch calls the clean-up that `start` returned
 * and then `start` again; with no clean-up, it reloads the page. A game may bring its own `client`.
 */
export function play<G extends Definition>(definition: G, start: Start<G>, client: Client = makeClient()): void {
  const joining = showJoining();
  enterMatch(client, definition, joining.signal, joining.onQueueStatus).then((match) => {
    joining.close();
    showMatch(definition, match, start);
  }, joining.fail);
}

/** Hands a match to `start`, and puts the shell around it and around each rematch. */
export function showMatch<G extends Definition>(definition: G, match: Match<G>, start: Start<G>): void {
  const given = definition as unknown as Game | Rules;
  // For the browser's console: try `match.stats`.
  Object.assign(window, { match });
  const cleanUp = start(match);
  // In the playground every game gets the dev tools, unless it shows them itself.
  const hideDevtools = inPlayground && !document.querySelector("edgetick-devtools") ? mountDevtools(match) : null;
  const unmount = mountShell(match, "game" in given ? given.game : given, async () => {
    const next = await match.rematch();
    if (isOnline(next)) rememberMatch(next);
    if (!cleanUp) return location.reload();
    cleanUp();
    hideDevtools?.();
    unmount();
    match.leave();
    showMatch(definition, next, start);
  });
}

interface Joining {
  /** Aborts when the player cancels. */
  readonly signal: AbortSignal;
  readonly onQueueStatus: (status: QueueStatus) => void;
  readonly fail: (error: unknown) => void;
  readonly close: () => void;
}

/** What a page shows until it has a match. */
function showJoining(): Joining {
  const cancel = new AbortController();
  const progress = element("p", { className: "muted", role: "status" }, "Looking for a seat.");
  const overlay = element(
    "div",
    { className: "overlay" },
    dialog("Joining…", progress, row(button("Cancel", () => cancel.abort()))),
  );
  const shell = element("div", {}, topBar(document.title), overlay);
  document.body.append(shell);
  return {
    signal: cancel.signal,
    onQueueStatus({ state, waiting, waitedMs, worldwide }) {
      const search = `Searching ${worldwide ? "worldwide" : "nearby"} for ${Math.round(waitedMs / 1000)} s, with ${waiting} in the queue.`;
      progress.textContent = state === "matched" ? "Found a match. Waiting for the others." : search;
    },
    fail(error) {
      if (cancel.signal.aborted) location.assign("/");
      else overlay.replaceChildren(problemDialog("Could not join", messageOf(error), otherPlaceLink(error)));
    },
    close: () => shell.remove(),
  };
}

/** When a code is not found, offers the game's other place, which the front page names in the URL's `or`. */
function otherPlaceLink(error: unknown): HTMLElement | false {
  const { code, or } = Object.fromEntries(new URLSearchParams(location.search));
  if (!code || !or || (error as EdgetickError).code !== "not_found") return false;
  const label = or === "edge" ? "Look on the edge" : or === "mesh" ? "Look for a mesh" : "Look on a player";
  return link(label, hrefOf("", { code }, or === "edge" ? null : or), "button");
}

function problemDialog(title: string, message: string, otherWay: HTMLElement | false = false): HTMLElement {
  const ways = row(
    otherWay,
    link("Find a match", hrefOf("./"), "button primary"),
    button("Try again", () => location.reload()),
  );
  return dialog(title, element("p", { role: "alert" }, message), ways);
}

function inviteLink(code: string): HTMLElement {
  const invite = link("Invite", hrefOf("", { code }), "button small primary");
  invite.onclick = async (event) => {
    event.preventDefault();
    try {
      await navigator.clipboard.writeText(invite.href);
      invite.textContent = "Link copied";
      setTimeout(() => (invite.textContent = "Invite"), 2000);
    } catch {
      // A page that is not on HTTPS or localhost has no clipboard.
      prompt("Send this link to a friend:", invite.href);
    }
  };
  return invite;
}

/** Shows a room's bar, dialogs and notice, and returns the function that removes them. */
export function mountShell(
  room: Room,
  game?: RoomSettings,
  rematch = async (): Promise<void> => location.assign(hrefOf("", { code: (await room.rematch()).code })),
): () => void {
  const leave = link("Leave", "/", "button small");
  leave.onclick = (event) => {
    room.leave();
    if (inPlayground) event.preventDefault();
  };
  const title = room.seat < 0 ? `${document.title} (watching)` : document.title;
  const place = element("span", { className: "place", title: "Where the match runs" });
  const bar = topBar(
    title,
    place,
    isOnline(room) && element("span", { className: "code", title: "Join code" }, room.code),
    isOnline(room) && inviteLink(room.code),
    leave,
  );
  const notice = element("p", { className: "notice", role: "alert" }, "Lost the server. Reconnecting…");
  const overlay = element("div", { className: "overlay" });
  const refusal = element("p", { className: "problem", role: "alert" });
  const shell = element("div", {}, bar, notice, overlay);

  const action: Action = (label, request, className) =>
    button(
      label,
      () => {
        refusal.textContent = "";
        request().catch((error: unknown) => (refusal.textContent = messageOf(error)));
      },
      className,
    );

  function currentDialog(): HTMLElement | null {
    if (room.status === "closed") return problemDialog("Disconnected", room.error?.message ?? "You left the match.");
    if (room.result) return resultDialog(room, room.result, action("Rematch", rematch, "primary"));
    return room.status === "waiting" ? waitingRoom(room, game, action) : null;
  }

  function render(): void {
    notice.hidden = room.status !== "reconnecting";
    const shown = currentDialog();
    shown?.append(refusal);
    overlay.replaceChildren(...(shown ? [shown] : []));
  }

  const showPlace = (): void => place.replaceChildren(...placeOf(room));
  const stops = [room.onStatus(render), room.onRoster(render), room.onRoster(showPlace), room.onTopology(showPlace)];
  document.body.dataset.seat = String(room.seat);
  document.body.append(shell);
  render();
  showPlace();
  return () => {
    for (const stop of stops) stop();
    shell.remove();
  };
}
