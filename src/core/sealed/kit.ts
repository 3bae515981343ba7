import type { Reveal } from "../api/context.ts";
import type { Sealed, Shape } from "../api/fields.ts";
import type { Game } from "../api/game.ts";
import { fail } from "../errors.ts";
import { randomHex } from "../random.ts";
import type { Packed } from "../schema/spec.ts";
import { t } from "../schema/t.ts";
import { type Envelope, type Round, awaitsCommit, commitment, hasSent, outcomeOf } from "./round.ts";

/** The reveals that a seat still owes, by round. It is JSON, so that it can outlive a reload. */
export type Unrevealed = Record<number, Envelope>;

/** 128 bits, so that a hash cannot be matched by trying every command. */
const SALT_WORDS = 4;

/** One seat's side of sealed commands: a client has one, and the server has one for each bot. */
export class Sealer {
  unrevealed: Unrevealed;
  #rounds: readonly Round[] = [];
  /** The hashes as they were published, before anything was revealed. */
  readonly #published = new Map<number, Round["commits"]>();
  readonly #game: Game;
  readonly #matchId: string;
  readonly #seat: number;

  constructor(game: Game, matchId: string, seat: number, unrevealed: Unrevealed = {}) {
    this.#game = game;
    this.#matchId = matchId;
    this.#seat = seat;
    this.unrevealed = unrevealed;
  }

  /** Keeps the plain text, and returns the envelope that commits to it. */
  commit(command: number, payload: Packed, entropy: () => number): Envelope {
    const { name, type } = this.#game.layout.commands[command]!;
    const open = this.#rounds.find((round) => round.command === command && awaitsCommit(round, this.#seat));
    if (!open || this.unrevealed[open.round]) fail("refused", `No round of "${name}" is waiting for this seat.`);
    const salt = randomHex(entropy, SALT_WORDS);
    this.unrevealed[open.round] = [open.round, salt, payload];
    return [open.round, commitment(this.#matchId, open.round, this.#seat, salt, type, payload), null];
  }

  /** Takes the rounds as they now stand, and returns the reveals that are due, as commands. */
  update(rounds: readonly Round[]): [command: number, envelope: Envelope][] {
    const owed = Object.values(this.unrevealed).filter(([number]) => rounds.some(({ round }) => round === number));
    this.unrevealed = Object.fromEntries(owed.map((envelope) => [envelope[0], envelope]));
    this.#rounds = rounds;
    return rounds.flatMap(({ round, command, revealing, commits }) => {
      if (!revealing || this.#published.has(round)) return [];
      this.#published.set(round, commits);
      const envelope = this.unrevealed[round];
      return envelope && hasSent(commits, this.#seat) ? [[command, envelope]] : [];
    });
  }

  /** Judges a finished round by the hashes that were published first, so the server cannot swap one either. */
  verify(round: Round): Reveal {
    const commits = this.#published.get(round.round) ?? round.commits;
    this.#published.delete(round.round);
    return outcomeOf(this.#matchId, this.#game.layout.commands[round.command]!.type, { ...round, commits });
  }
}

export interface SealedKit {
  readonly Sealer: typeof Sealer;
  envelope(payload: unknown): unknown;
}

/**
 * Marks a command for simultaneous moves. Each player sends a salted hash first, and the plain text only once
 * every hash is in. Rules open a round with `ctx.collect`, and the command's rule gets all the moves together.
 *
 * @example
 * commands: { play: sealed({ hand: t.enum(["rock", "paper", "scissors"]) }) }
 */
export function sealed<Payload extends Shape>(payload: Payload): Sealed<Payload> {
  const kit: SealedKit = {
    Sealer,
    envelope: (shape) => ({ round: t.ref(), text: t.string(64), payload: t.optional(shape as Shape) }),
  };
  const marked = { isSealed: true, payload, kit } as const;
  return marked;
}
