// A Lobby's quickPlay: promise a seat with no await in between, then ask the match for it.
import { entropy } from "../../cloudflare/entropy.ts";
import { matchAt } from "../../cloudflare/stubs.ts";
import { fail } from "../../core/errors.ts";
import type { Pass } from "../../core/protocol/messages.ts";
import type { Plain } from "../../core/schema/pack.ts";
import type { HostedGame } from "../../http/config.ts";
import type { Entrant } from "../../match/ports.ts";
import { newCode } from "../codes.ts";
import { wholeOptions } from "../game-options.ts";
import type { Admission, Admitted, NewMatch } from "../match-service.ts";
import type { Region } from "../regions.ts";
import { type Directory, hasOptions } from "./directory.ts";
import type { SeatAssignments } from "./seat-assignments.ts";

/** Listings can be stale. After this many refusals a new match is surer than another try. */
const MAX_REFUSALS = 4;
const SCOPE = "seat";

export class QuickPlay {
  readonly #hosted: HostedGame;
  readonly #region: Region;
  readonly #directory: Directory;
  readonly #assignments: SeatAssignments;
  /** Matches whose making has not been confirmed. Whichever of their players arrives first makes them. */
  readonly #pendingMatches = new Map<string, NewMatch>();
  readonly #inFlight = new Map<string, Promise<Pass>>();

  constructor(hosted: HostedGame, region: Region, directory: Directory, assignments: SeatAssignments) {
    this.#hosted = hosted;
    this.#region = region;
    this.#directory = directory;
    this.#assignments = assignments;
  }

  /** A second call by a player whose first is still under way gets the same seat. */
  seat(entrant: Entrant, wanted: Plain): Promise<Pass> {
    const { player } = entrant;
    const seating =
      this.#inFlight.get(player) ?? this.#find(entrant, wanted).finally(() => this.#inFlight.delete(player));
    this.#inFlight.set(player, seating);
    return seating;
  }

  async #find(entrant: Entrant, wanted: Plain): Promise<Pass> {
    const last = this.#assignments.codeOf(SCOPE, entrant.player);
    const held = last && (await this.#assignments.reclaim(last, entrant, this.#region));
    if (held && hasOptions(held.listing.options, wanted)) return held.seated;

    const refusedBy = new Set<string>();
    for (;;) {
      const open = refusedBy.size < MAX_REFUSALS ? this.#directory.claim(wanted, refusedBy, Date.now()) : null;
      const code = open ?? this.#claimNew(wanted);
      // Stored first, so that if this Lobby restarts, the retried call finds the seat and does not take a second.
      this.#assignments.remember(SCOPE, entrant.player, code);
      let answer: Admitted | undefined;
      try {
        answer = await this.#admit(code, { entrants: [entrant], create: this.#pendingMatches.get(code), by: "lobby" });
      } finally {
        const unused = answer?.refusal !== undefined && (answer.listing?.openSeats ?? 0) > 0;
        if (this.#directory.release(code, unused) || answer?.listing) this.#pendingMatches.delete(code);
      }
      if (!answer.refusal) return { code, ...answer.value[0]! };
      if (!open && answer.refusal.code !== "code_taken") fail(answer.refusal.code, answer.refusal.message);
      refusedBy.add(code);
    }
  }

  #claimNew(wanted: Plain): string {
    const { game } = this.#hosted.rules;
    const code = newCode(entropy);
    const options = wholeOptions(game, wanted);
    this.#pendingMatches.set(code, {
      game: game.name,
      id: crypto.randomUUID(),
      code,
      options,
      public: true,
      region: this.#region,
      queue: null,
    });
    this.#directory.claimNew(code, game.seats.max, options);
    return code;
  }

  async #admit(code: string, admission: Admission): Promise<Admitted> {
    const answer = await matchAt(this.#hosted.rules.game.name, code, this.#region)((match) => match.admit(admission));
    if (answer.listing) this.#directory.update(answer.listing, null, Date.now());
    else this.#directory.remove(code);
    return answer;
  }
}
