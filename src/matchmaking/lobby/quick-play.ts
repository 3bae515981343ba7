// A Lobby's quickPlay. It claims a seat in the directory before it asks the match, so that racing players spread out.
import { fail } from "../../core/errors.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { Plain } from "../../core/schema/pack.ts";
import type { Entrant } from "../../match/ports.ts";
import { newCode } from "../codes.ts";
import { wholeOptions } from "../game-options.ts";
import type { Admission, Admitted, NewMatch } from "../match-service.ts";
import type { HostedGame } from "../queue-settings.ts";
import type { Region } from "../regions.ts";
import type { RequestOrigin } from "../services.ts";
import type { CreateAllowance } from "./create-allowance.ts";
import { type Directory, hasOptions } from "./directory.ts";
import type { LobbyContext } from "./lobby-context.ts";
import type { SeatAssignments } from "./seat-assignments.ts";

/** A listing can be out of date. After this many matches have refused a player, they get a new match. */
const MAX_REFUSALS = 4;
/** Starts the stored key of each seat assignment, so it keeps its spelling. */
const SCOPE = "seat";

const isByBackend = ({ refusal }: Admitted): boolean => refusal?.player !== undefined;

export class QuickPlay {
  readonly #hosted: HostedGame;
  readonly #region: Region;
  readonly #directory: Directory;
  readonly #assignments: SeatAssignments;
  readonly #creates: CreateAllowance;
  readonly #ports: LobbyContext["ports"];
  /**
   * New matches that have not answered yet. Each admission carries the `create`, so the first to arrive makes the
   * match.
   */
  readonly #pendingMatches = new Map<string, NewMatch>();
  /** The call under way for each player. */
  readonly #inFlight = new Map<string, Promise<Pass>>();

  constructor({ hosted, place, directory, assignments, creates, ports }: LobbyContext) {
    this.#hosted = hosted;
    // The routes never send quickPlay to the worldwide Lobby.
    this.#region = place as Region;
    this.#directory = directory;
    this.#assignments = assignments;
    this.#creates = creates;
    this.#ports = ports;
  }

  /** A second call by a player whose first is still under way gets the same seat. */
  seat(entrant: Entrant, wanted: Plain, origin?: RequestOrigin): Promise<Pass> {
    const { player } = entrant;
    const seating =
      this.#inFlight.get(player) ?? this.#find(entrant, wanted, origin).finally(() => this.#inFlight.delete(player));
    this.#inFlight.set(player, seating);
    return seating;
  }

  async #find(entrant: Entrant, wanted: Plain, origin: RequestOrigin | undefined): Promise<Pass> {
    const { edition, hint, network } = origin ?? { edition: this.#hosted.edition, hint: this.#region };
    const held = await this.#assignments.reclaim(SCOPE, entrant, edition, hint);
    if (held && hasOptions(held.listing.options, wanted)) return held.pass;

    const last = this.#assignments.codeOf(SCOPE, entrant.player);
    if (last && !held && this.#isStuck(last)) this.#assignments.noteLeft(entrant.player, last);
    const avoided = new Set(last ? this.#assignments.leftBy(entrant.player).filter((code) => this.#isStuck(code)) : []);
    for (let refusals = 0; ; refusals++) {
      const open =
        refusals < MAX_REFUSALS ? this.#directory.claim(wanted, avoided, this.#ports.clock.now(), edition) : null;
      if (!open) this.#creates.spend([network]);
      const code = open ?? this.#claimNew(wanted, edition);
      // Store the assignment first, so that a call retried after a restart finds this seat and does not take a second.
      this.#assignments.remember(SCOPE, entrant.player, code);
      let answer: Admitted | undefined;
      try {
        const create = this.#pendingMatches.get(code);
        answer = await this.#admit(code, { entrants: [entrant], create, by: "lobby", edition }, hint);
      } finally {
        const unused = answer?.refusal !== undefined && (isByBackend(answer) || (answer.listing?.openSeats ?? 0) > 0);
        if (this.#directory.release(code, unused) || answer?.listing) this.#pendingMatches.delete(code);
      }
      if (!answer.refusal) return { code, ...answer.value[0]! };
      // A player who was turned away has not left this match, and may still hold a seat in their last.
      if (isByBackend(answer)) this.#assignments.restore(SCOPE, entrant.player, last);
      // Another new match would refuse as this one has, unless others overtook this player and were there first.
      const wouldRecur = !open && answer.made !== false && answer.refusal.code !== "code_taken";
      if (isByBackend(answer) || wouldRecur) fail(answer.refusal.code, answer.refusal.message);
      avoided.add(code);
    }
  }

  /** Whether a match is a waiting room that one more player would not start. */
  #isStuck(code: string): boolean {
    const { start, seats } = this.#hosted.rules.game;
    const listing = this.#directory.get(code);
    return listing?.phase === "waiting" && ((listing.start ?? start) === "host" || listing.players + 1 < seats.min);
  }

  #claimNew(wanted: Plain, edition: string): string {
    const { game } = this.#hosted.rules;
    const code = newCode(this.#ports.entropy.uint32);
    const options = wholeOptions(game, wanted);
    this.#pendingMatches.set(code, {
      game: game.name,
      id: this.#ports.entropy.uuid(),
      code,
      options,
      public: true,
      region: this.#region,
      queue: null,
    });
    this.#directory.claimNew(code, game.seats.max, options, edition);
    return code;
  }

  async #admit(code: string, admission: Admission, hint: Region | undefined): Promise<Admitted> {
    const call = this.#ports.services.matchAt(this.#hosted.rules.game.name, code, hint);
    const answer = await call((match) => match.admit(admission));
    if (answer.listing) this.#directory.update(answer.listing, null, this.#ports.clock.now());
    // Another player may be making the match at this moment.
    else if (!isByBackend(answer)) this.#directory.remove(code);
    return answer;
  }
}
