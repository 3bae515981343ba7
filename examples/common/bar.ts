// The bar at the top of a page. In a match it has the code, the invitation, the notices and the way out.
import { type Child, element, link, nameTag, patch } from "./dom.ts";
import { frontHref, hrefOf, topLink } from "./links.ts";
import { inPlayground } from "./player.ts";
import { type Room, isOnline } from "./room.ts";

const NOTICE_MS = 5000;

export function topBar(title: string, ...children: Child[]): HTMLElement {
  const home = topLink("edgetick", frontHref, "home");
  return element("header", { className: "bar" }, home, element("span", { className: "title" }, title), ...children);
}

/** Where the match runs, and for a player's page whose it is. */
function placeOf({ topology, roster, seat }: Room): Child[] {
  if (topology.kind !== "player") return [{ edge: "Edge", mesh: "Mesh", local: "Offline" }[topology.kind]];
  const carrier = roster.find((player) => player.seat === topology.seat);
  return ["On ", topology.seat === seat ? "you" : nameTag(carrier?.name ?? "a player")];
}

/** A player invites others to play, and so does a shared screen. A spectator invites them to watch. */
function inviteLink({ code, seat, isHost }: Room): HTMLElement {
  const invite = link("Invite", hrefOf("", seat >= 0 || isHost ? { code } : { watch: code }), "button small primary");
  invite.onclick = async (event) => {
    event.preventDefault();
    try {
      await navigator.clipboard.writeText(invite.href);
      invite.textContent = "Copied";
      setTimeout(() => (invite.textContent = "Invite"), 2000);
    } catch {
      // A page that is not on HTTPS or localhost has no clipboard.
      prompt("Send this link to a friend:", invite.href);
    }
  };
  return invite;
}

function leaveLink(room: Room): HTMLElement {
  const leave = link("Leave", frontHref, "button small");
  leave.onclick = (event) => {
    room.leave();
    if (inPlayground) event.preventDefault();
  };
  return leave;
}

/** Says who has gone since the roster was `before`. */
function departure(before: Room["roster"], { roster, seat, status }: Room): Child[] | null {
  for (const was of before.filter((one) => !one.bot && one.seat !== seat)) {
    const now = roster.find((one) => one.seat === was.seat && one.name === was.name);
    if (!now) return [nameTag(was.name), " has left"];
    if (was.connected && !now.connected && status === "playing") return [nameTag(was.name), " is away"];
  }
  return null;
}

/** Notices take the place of the bar's labels, so that they never cover the game. */
export function matchBar(room: Room, tools: HTMLElement): { bar: HTMLElement; stop(this: void): void } {
  const place = element("span", { className: "place", title: "Where the match runs" });
  const notice = element("p", { className: "notice", role: "status" });
  const bar = topBar(
    room.seat < 0 && !room.isHost ? `${document.title} (watching)` : document.title,
    notice,
    place,
    isOnline(room) && element("span", { className: "code", title: "Join code" }, room.code),
    isOnline(room) && inviteLink(room),
    tools,
    leaveLink(room),
  );
  let { roster } = room;
  let news: Child[] = [];
  let timer: ReturnType<typeof setTimeout> | undefined;

  function render(): void {
    patch(place, placeOf(room));
    patch(notice, room.status === "reconnecting" ? ["Lost the server. Reconnecting…"] : news);
  }

  function noteRoster(): void {
    const gone = departure(roster, room);
    ({ roster } = room);
    if (gone) {
      news = gone;
      clearTimeout(timer);
      timer = setTimeout(() => ((news = []), render()), NOTICE_MS);
    }
    render();
  }

  const stops = [room.onStatus(render), room.onRoster(noteRoster), room.onTopology(render)];
  render();
  return { bar, stop: () => stops.forEach((stop) => stop()) };
}
