import type { RoomView } from "../../core/protocol/peer/anchor-messages.ts";
import type { Broadcaster } from "../replication/broadcaster.ts";
import type { Room } from "../room/room.ts";
import { type Participant, Screen, Seat, Spectator } from "../room/seat.ts";
import type { RoomProgress } from "./checkpoint.ts";
import { progressOf } from "./room-progress.ts";

/** Keeps a page's room like the anchor's. The anchor says who is in it, and play can only take people out. */
export class RoomMirror {
  readonly #room: Room;
  readonly #broadcaster: Broadcaster;
  /** Null once the room is like it. */
  #view: RoomView | null = null;
  /** Those whom play took out and the anchor still has. Each kicked one has a message. */
  readonly #removed = new Map<string, string | null>();

  constructor(room: Room, broadcaster: Broadcaster) {
    this.#room = room;
    this.#broadcaster = broadcaster;
  }

  get progress(): RoomProgress {
    const kicked = [...this.#removed].filter((entry): entry is [string, string] => entry[1] !== null);
    return { participants: progressOf(this.#room), locked: this.#room.isLocked, kicked };
  }

  released({ token }: Participant, kickMessage: string | null): void {
    this.#removed.set(token, kickMessage);
  }

  show(view: RoomView): void {
    this.#view = view;
  }

  /** Applies the last view. It waits while a leaver's last commands have yet to run, since the seat may be given on. */
  update(nowMs: number): void {
    const room = this.#room;
    const view = this.#view;
    if (!view || room.lifecycle.ended) return;
    const aliases = [...view.seats, ...view.spectators].map(({ alias }) => alias);
    const gone = room.participants.filter(({ token }) => !aliases.includes(token));
    const busy = gone.filter((one) => one instanceof Seat && one.commands.next);
    for (const one of busy) if (one.presence === "away") one.beginLeaving();
    if (busy.length > 0) return;
    this.#view = null;
    for (const one of gone) room.release(one, "bad_token", "This seat is no longer held.");
    for (const alias of this.#removed.keys()) if (!aliases.includes(alias)) this.#removed.delete(alias);
    const isNew = ({ alias }: { alias: string }): boolean =>
      !this.#removed.has(alias) && !room.participants.some(({ token }) => token === alias);
    for (const { alias, seat, name, team, bot } of view.seats.filter(isNew))
      room.adopt(Seat.create({ seat, player: bot ? null : alias, name, token: alias, team }, nowMs));
    for (const { alias, screen } of view.spectators.filter(isNew))
      room.adopt(new (screen ? Screen : Spectator)({ player: alias, token: alias, awaySinceMs: nowMs }));
    room.setHost([...room.seats, room.screen].find((one) => one?.token === view.host));
  }

  /** A standby's seats never connect, so they arrive when the authority says that they have. */
  noteArrivals({ participants }: RoomProgress, nowMs: number): void {
    for (const one of this.#room.participants) {
      if (one.presence === "reserved" && participants.some(({ alias, joined }) => joined && alias === one.token))
        (one as Seat).arrive(nowMs);
      if (one.presence === "away") this.#broadcaster.track(one);
    }
  }
}
