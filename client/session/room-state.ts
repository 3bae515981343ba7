import type { Result } from "../../src/core/game/context.ts";
import type { Notice, Pass, Phase, Welcome } from "../../src/core/protocol/messages.ts";
import type { Player, RoomSummary } from "./match-source.ts";

/** The client's copy of the room, which the server's notices keep up to date. */
export class RoomState implements RoomSummary {
  readonly code: string;
  /** -1 for a spectator. */
  readonly seat: number;
  id = "";
  /** Names one boot of the match. */
  epoch = 0;
  options: unknown;
  roster: readonly Player[] = [];
  locked = false;
  phase: Phase = "waiting";
  result: Result | null = null;
  readonly #isScreen: boolean | undefined;

  constructor(pass: Pass) {
    this.#isScreen = pass.screen;
    this.code = pass.code;
    this.seat = pass.seat ?? -1;
  }

  get isHost(): boolean {
    return this.#isScreen || this.roster.some(({ seat, host }) => host && seat === this.seat);
  }

  /** Starts afresh for a new connection. The welcome's own notice then gives the roster. */
  welcome({ id, epoch, options }: Welcome): void {
    this.id = id;
    this.epoch = epoch;
    this.options = options;
    this.roster = [];
    this.locked = false;
  }

  /** Applies a notice, and returns whether `roster` is a new list. It is also renewed when `locked` changes. */
  receive(notice: Notice): boolean {
    const { roster = [], left = [] } = notice;
    this.phase = notice.phase ?? this.phase;
    this.locked = notice.locked ?? this.locked;
    this.result = notice.result ?? this.result;
    if (!notice.roster && notice.locked === undefined) return false;
    const unchanged = this.roster.filter(
      ({ seat }) => !left.includes(seat) && !roster.some((entry) => entry.seat === seat),
    );
    this.roster = [...unchanged, ...roster].sort((a, b) => a.seat - b.seat);
    return true;
  }
}
