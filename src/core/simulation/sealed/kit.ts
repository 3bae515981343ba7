import type { Packed } from "../../codec/field-type.ts";
import { fail } from "../../errors.ts";
import type { Reveal } from "../../game/context.ts";
import type { Game } from "../../game/game.ts";
import { randomHex } from "../../math/random.ts";
import type { Sealed, Shape } from "../../schema/fields.ts";
import type { SealedKit } from "../../schema/layout.ts";
import { t } from "../../schema/t.ts";
import { type Envelope, type Round, awaitsCommit, commitment, outcomeOf } from "./round.ts";

/** The reveals that a seat has yet to send, by round. It is JSON, so that it can outlive a reload. */
export type Unrevealed = Record<number, Envelope>;

/** 128 bits, so that a hash cannot be matched by trying every command. */
const SALT_WORDS = 4;

/** One seat's side of sealed commands: a client has one, and the server has one for each bot. */
export class Sealer {
  unrevealed: Unrevealed;
  #rounds: readonly Round[] = [];
  /** The hashes as they were published, before anything was revealed. */
  readonly #published = new Map<number, Round["commits"]>();
  /** The rounds for which this Sealer has already produced a commit. */
  readonly #committed = new Set<number>();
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
    const { name } = this.#game.layout.commands[command]!;
    const open = this.#rounds.find((round) => round.command === command && awaitsCommit(round, this.#seat));
    if (!open || this.unrevealed[open.round]) fail("refused", `No round of "${name}" is waiting for this seat.`);
    this.unrevealed[open.round] = [open.round, randomHex(entropy, SALT_WORDS), payload];
    this.#committed.add(open.round);
    return [open.round, this.#ownHash(open), null];
  }

  /** Takes the rounds as they now stand, and returns the commands that are due: reveals, and hashes that were lost. */
  update(rounds: readonly Round[]): [command: number, envelope: Envelope][] {
    const isOpen = (number: number): boolean => rounds.some(({ round }) => round === number);
    const stillOpen = Object.values(this.unrevealed).filter(([number]) => isOpen(number));
    this.unrevealed = Object.fromEntries(stillOpen.map((envelope) => [envelope[0], envelope]));
    this.#rounds = rounds;
    for (const byRound of [this.#published, this.#committed])
      for (const number of byRound.keys()) if (!isOpen(number)) byRound.delete(number);
    return rounds.flatMap((round) => {
      const due = this.#envelopeToSend(round);
      return due ? [[round.command, due]] : [];
    });
  }

  /**
   * Checks a finished round against the hashes published before any reveal, so that even
   * the server cannot swap a move.
   */
  verify(round: Round): Reveal {
    const commits = this.#published.get(round.round) ?? round.commits;
    return outcomeOf(this.#matchId, this.#game.layout.commands[round.command]!.type, { ...round, commits });
  }

  #envelopeToSend(round: Round): Envelope | undefined {
    const envelope = this.unrevealed[round.round];
    if (envelope && awaitsCommit(round, this.#seat) && !this.#committed.has(round.round)) {
      this.#committed.add(round.round);
      return [round.round, this.#ownHash(round), null];
    }
    if (!round.revealing || this.#published.has(round.round)) return undefined;
    this.#published.set(round.round, round.commits);
    // Reveal only if the published hash is this Sealer's. A player and a stand-in bot can both commit for one seat.
    const isOwn =
      envelope && round.commits.some(([seat, hash]) => seat === this.#seat && hash === this.#ownHash(round));
    return isOwn ? envelope : undefined;
  }

  #ownHash({ round, command }: Round): string {
    const [, salt, payload] = this.unrevealed[round]!;
    return commitment(this.#matchId, round, this.#seat, salt, this.#game.layout.commands[command]!.type, payload);
  }
}

/** What a `SealedClient` needs from the place where it runs. */
export interface SealedEnvironment {
  entropy(): number;
  /** One item of text that outlives a reload. Setting it to "" removes it. */
  readonly kept?: { get(): string | null; set(text: string): void };
}

/**
 * A client's side of sealed commands: its Sealer, and the stored copy of what it has yet to reveal.
 * It comes with `sealed()`, so a game that has no sealed command does not bundle it.
 */
export class SealedClient {
  readonly #game: Game;
  readonly #environment: SealedEnvironment;
  #matchId = "";
  #sealer: Sealer | undefined;

  constructor(game: Game, environment: SealedEnvironment) {
    this.#game = game;
    this.#environment = environment;
  }

  /** Starts afresh for a new connection, keeping what is unrevealed. After a reload that comes from storage. */
  welcome({ id: matchId, seat }: { readonly id: string; readonly seat: number }): void {
    const [storedId, stored] = JSON.parse(this.#environment.kept?.get() || "[]") as [string?, Unrevealed?];
    const unrevealed = this.#sealer?.unrevealed ?? (storedId === matchId ? stored : {});
    this.#matchId = matchId;
    this.#sealer = new (this.#game.sealing as Sealing).Sealer(this.#game, matchId, seat, unrevealed);
  }

  /** Returns the envelope to send in place of the payload, or null if the command is not a sealed one. */
  commit(command: number, payload: Packed): Envelope | null {
    if (!this.#game.layout.commands[command]!.kit) return null;
    const envelope = this.#sealer!.commit(command, payload, () => this.#environment.entropy());
    this.#store();
    return envelope;
  }

  /** Takes a notice's rounds. It tells the listeners of each that has finished, and queues each command that is due. */
  receive(
    { rounds, finishedRounds = [] }: { readonly rounds?: readonly Round[]; readonly finishedRounds?: readonly Round[] },
    listeners: { emitOrHold(topic: `reveal ${number}`, outcome: Reveal): void },
    commands: { add(command: number, envelope: Envelope): Promise<void> },
  ): void {
    for (const round of finishedRounds) listeners.emitOrHold(`reveal ${round.command}`, this.#sealer!.verify(round));
    if (!rounds) return;
    // A refused reveal shows in the round's outcome, so its own answer is ignored.
    for (const [command, envelope] of this.#sealer!.update(rounds)) commands.add(command, envelope).catch(() => {});
    this.#store();
  }

  /** With nothing to reveal it stores nothing, so that `localStorage` does not gain an item with every match. */
  #store(): void {
    const { unrevealed } = this.#sealer!;
    const isEmpty = Object.keys(unrevealed).length === 0;
    this.#environment.kept?.set(isEmpty ? "" : JSON.stringify([this.#matchId, unrevealed]));
  }
}

/** A `SealedKit` with its classes. The schema layer may not import them, so its type has only `envelope`. */
export interface Sealing extends SealedKit {
  readonly Sealer: typeof Sealer;
  readonly Client: typeof SealedClient;
}

/**
 * Marks a command for simultaneous moves. Each player sends a salted hash first, and the plain text only once
 * every hash is in. Rules open a round with `ctx.collect`, and the command's rule gets all the moves together.
 *
 * @example
 * commands: { play: sealed({ hand: t.enum(["rock", "paper", "scissors"]) }) }
 */
export function sealed<Payload extends Shape>(payload: Payload): Sealed<Payload> {
  const kit: Sealing = {
    Sealer,
    Client: SealedClient,
    envelope: (shape) => ({ round: t.ref(), text: t.string(64), payload: t.optional(shape as Shape) }),
  };
  const marked = { isSealed: true, payload, kit } as const;
  return marked;
}
