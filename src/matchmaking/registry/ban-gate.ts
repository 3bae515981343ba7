// Keeps banned players out of one match, by whatever way they come.
import { EdgetickError } from "../../core/errors.ts";
import { EntrantRefused, type MatchAccess } from "../../runtime/backend-gate.ts";
import type { RpcError } from "../rpc.ts";
import type { Verdict } from "./registry-client.ts";

/** A player between the question to their index and the answer to their request. */
interface Arrival {
  readonly player: string;
  /** Set by their index's answer, or by a ban that reached the match after it. */
  refusal: RpcError | null;
  isRecorded: boolean;
}

/** A match's access for players whose index has been asked. Each request throws if one of them has been banned since. */
export interface GuardedAccess extends MatchAccess {
  /** Throws `EntrantRefused`, as a request would. */
  check(): void;
}

/**
 * A ban that comes after the index's answer finds the record that the question made, and so reaches this match. It
 * then either finds the seat, or finds the arrival here. Nothing is stored: after a restart, the request asks again.
 */
export class BanGate {
  readonly #access: MatchAccess;
  readonly #arrivals = new Set<Arrival>();

  constructor(access: MatchAccess) {
    this.#access = access;
  }

  isArriving(player: string): boolean {
    return [...this.#arrivals].some((arrival) => arrival.player === player);
  }

  /** Refuses the requests of this player that are under way. */
  turnAway(player: string, reason: string): void {
    for (const arrival of this.#arrivals)
      if (arrival.player === player) arrival.refusal = { code: "banned", message: reason };
  }

  /** Asks about each player, and then does the work. Those with no answer come in, and the match asks again later. */
  async guard<Value>(
    players: readonly string[],
    ask: (player: string) => Promise<Verdict>,
    work: (access: GuardedAccess) => Promise<Value>,
  ): Promise<Value> {
    const arrivals = players.map((player): Arrival => ({ player, refusal: null, isRecorded: false }));
    const askAbout = async (arrival: Arrival): Promise<void> => {
      this.#arrivals.add(arrival);
      const verdict = await ask(arrival.player);
      arrival.refusal ??= verdict ?? null;
      arrival.isRecorded = verdict !== undefined;
    };
    try {
      await Promise.all(arrivals.map(askAbout));
      const access = this.#accessFor(arrivals);
      access.check();
      return await work(access);
    } finally {
      for (const arrival of arrivals) this.#arrivals.delete(arrival);
    }
  }

  #accessFor(arrivals: readonly Arrival[]): GuardedAccess {
    const unrecorded = arrivals.filter(({ isRecorded }) => !isRecorded).map(({ player }) => player);
    const check = (): void => {
      for (const { player, refusal } of arrivals)
        if (refusal) throw new EntrantRefused(player, new EdgetickError(refusal.code, refusal.message));
    };
    return {
      check,
      when: (condition) => this.#access.when(condition),
      request: (request) =>
        this.#access.request((authority, nowMs) => {
          check();
          const answer = request(authority, nowMs);
          if (unrecorded.length > 0) authority.noteUnrecorded(unrecorded);
          return answer;
        }),
    };
  }
}
