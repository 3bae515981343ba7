// The two dialogs of a match: its waiting room and its result.
import type { Game, Result } from "edgetick";
import type { Match, Player } from "edgetick/client";
import { dialog, element, link, nameTag, row } from "./dom.ts";
import { hrefOf } from "./enter.ts";

/** What the shell needs of a match. Any game's match will do. */
export interface Room extends Pick<
  Match,
  "code" | "seat" | "status" | "topology" | "locked" | "setReady" | "start" | "setLocked" | "kick" | "leave"
> {
  readonly error: { readonly message: string } | null;
  readonly result: Result | null;
  readonly roster: readonly Player[];
  onStatus(listener: () => void): () => void;
  onRoster(listener: () => void): () => void;
  onTopology(listener: () => void): () => void;
  setTeam(team: string): Promise<void>;
  rematch(): Promise<{ readonly code: string }>;
}

/** A match that runs only in this page has no code to share, and no replay on the server. */
export function isOnline({ topology }: Pick<Room, "topology">): boolean {
  return topology.kind !== "local";
}

/** Where the match runs, and for a player's page whose it is. */
export function placeOf({ topology, roster, seat }: Room): (HTMLElement | string)[] {
  if (topology.kind !== "player") return [{ edge: "Edge", mesh: "Mesh", local: "Offline" }[topology.kind]];
  const carrier = roster.find((player) => player.seat === topology.seat);
  return ["On ", topology.seat === seat ? "you" : nameTag(carrier?.name ?? "a player")];
}

export type RoomSettings = Pick<Game, "teams" | "start" | "seats">;

/** Makes a button for a request that the server may refuse. */
export type Action = (label: string, request: () => Promise<unknown>, className?: string) => HTMLElement;

function personRow(
  { name, team }: Pick<Player, "name" | "team">,
  notes: (string | false | undefined)[],
  ...extras: (HTMLElement | false)[]
): HTMLElement {
  const note = element("span", { className: "muted" }, notes.filter(Boolean).join(" · "));
  const item = element("li", {}, nameTag(name), note, ...extras);
  if (team) item.dataset.team = team;
  return item;
}

export function waitingRoom(room: Room, game: RoomSettings | undefined, action: Action): HTMLElement {
  const me = room.roster.find(({ seat }) => seat === room.seat);
  const isHost = me?.host ?? false;
  const people = room.roster.map((player) =>
    personRow(
      player,
      [
        player === me && "you",
        player.team ?? false,
        player.host && "host",
        player.bot ? "bot" : !player.connected && "away",
        player.ready && "ready",
      ],
      isHost && player !== me && !player.bot && action("Kick", () => room.kick(player.seat), "small"),
    ),
  );
  const otherTeams = (game?.teams ?? []).filter((team) => team !== me?.team);
  const hostStarts = game?.start !== "auto";
  const hint = !hostStarts
    ? "Play starts when enough have joined."
    : isHost
      ? "Start when you like."
      : "The host starts the match.";
  return dialog(
    "Waiting room",
    element(
      "p",
      { className: "muted" },
      room.locked ? "The room is locked. " : `Friends join with the code ${room.code}. `,
      hint,
    ),
    element("ul", { className: "people" }, ...people),
    me &&
      row(
        isHost && hostStarts && action("Start", () => room.start(), "primary"),
        action(me.ready ? "Not ready" : "Ready", () => room.setReady(!me.ready)),
        ...otherTeams.map((team) => action(`Join ${team}`, () => room.setTeam(team))),
        isHost && action(room.locked ? "Unlock" : "Lock", () => room.setLocked(!room.locked)),
      ),
  );
}

function headline({ outcome, ranks }: Result, seat: number): string {
  const winners = ranks.filter(({ rank }) => rank === 1);
  if (outcome !== "finished" || winners.length === 0) return "The match is over";
  if (ranks.length > 1 && winners.length === ranks.length) return "A draw";
  if (winners.some((winner) => winner.seat === seat)) return "You win!";
  const names = new Set(winners.map(({ team, name }) => (team ? `Team ${team}` : name)));
  return `${[...names].join(" and ")} ${names.size > 1 ? "win" : "wins"}`;
}

export function resultDialog(room: Room, result: Result, rematch: HTMLElement): HTMLElement {
  const people = result.ranks.map((entry) =>
    personRow(entry, [
      room.roster.find(({ seat }) => seat === entry.seat)?.rematch && "wants a rematch",
      entry.seat === room.seat && "you",
      entry.bot && "bot",
      `#${entry.rank}`,
    ]),
  );
  const played = room.seat >= 0;
  return dialog(
    headline(result, room.seat),
    element("p", { className: "muted" }, result.reason),
    element("ol", { className: "people" }, ...people),
    row(
      played && rematch,
      played && isOnline(room) && link("Watch the replay", hrefOf("replay.html", { code: room.code })),
      link("New match", hrefOf("./")),
    ),
  );
}
