// The waiting room, and what the shell's other parts need of a match.
import type { Result } from "edgetick";
import type { Match, Player } from "edgetick/client";
import { type Child, dialog, element, keyed, nameTag, row } from "./dom.ts";

/** What the shell needs of a match. Any game's match will do. */
export interface Room extends Pick<
  Match,
  "code" | "seat" | "status" | "topology" | "locked" | "isHost" | "setReady" | "start" | "setLocked" | "kick" | "leave"
> {
  readonly result: Result | null;
  readonly roster: readonly Player[];
  onStatus(listener: () => void): () => void;
  onRoster(listener: () => void): () => void;
  onTopology(listener: () => void): () => void;
  setTeam(team: string): Promise<void>;
}

/** A match that runs only in this page has no code to share, and no replay on the server. */
export function isOnline({ topology }: Pick<Room, "topology">): boolean {
  return topology.kind !== "local";
}

/** Makes a button for a request that the server may refuse. */
export type Action = (label: string, request: () => Promise<unknown>, className?: string) => HTMLElement;

export function personRow(
  { seat, name, team }: Pick<Player, "seat" | "name" | "team">,
  isMe: boolean,
  notes: (string | false | null | undefined)[],
): HTMLElement {
  const note = element("span", { className: "muted" }, [isMe && "you", ...notes].filter(Boolean).join(" · "));
  const item = keyed(`seat ${seat}`, element("li", { className: isMe ? "mine" : "" }, nameTag(name), note));
  if (team) item.dataset.team = team;
  return item;
}

export function waitingRoom(room: Room, teams: readonly string[], action: Action): HTMLElement {
  const { roster, isHost, locked } = room;
  const me = roster.find(({ seat }) => seat === room.seat);
  const people = roster
    .toSorted((a, b) => teams.indexOf(a.team!) - teams.indexOf(b.team!))
    .map((player) => {
      const { team, host, bot, connected, ready, seat } = player;
      const notes = [team, host && "host", bot ? "bot" : !connected && "away", ready && "ready"];
      const item = personRow(player, player === me, notes);
      if (isHost && player !== me && !bot) item.append(action("Kick", () => room.kick(seat), "small"));
      return item;
    });

  function teamButton(team: string): Child {
    const choice = action(`Join ${team}`, () => room.setTeam(team));
    choice.dataset.team = team;
    choice.ariaPressed = String(team === me?.team);
    return keyed(team, choice);
  }

  const start = action("Start", () => room.start(), "primary");
  const ready = action(me?.ready ? "Not ready" : "Ready", () => room.setReady(!me?.ready));
  const lock = action(locked ? "Unlock" : "Lock", () => room.setLocked(!locked));
  return dialog(
    "Waiting room",
    element(
      "p",
      { className: "muted" },
      locked ? "The room is locked. " : `Friends join with the code ${room.code}. `,
      isHost ? "Start when you like." : "The host starts the match.",
    ),
    element("ul", { className: "people" }, ...people),
    me &&
      row(
        ...teams.map(teamButton),
        isHost && keyed("start", start),
        keyed("ready", ready),
        isHost && keyed("lock", lock),
      ),
  );
}
