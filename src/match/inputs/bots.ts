import type { Packed } from "../../core/codec/field-type.ts";
import { EdgetickError, fail, messageOf } from "../../core/errors.ts";
import { Stream, withConveniences } from "../../core/math/random.ts";
import { indexOfName } from "../../core/schema/layout.ts";
import { INPUT, PAYLOAD, type Plain, naming, overlay, pack, packAt, unpack } from "../../core/schema/pack.ts";
import { Sealer } from "../../core/simulation/sealed/kit.ts";
import { awaitsCommit, hasSent } from "../../core/simulation/sealed/round.ts";
import type { Simulation } from "../../core/simulation/simulation.ts";
import type { RecordedCommand } from "../../core/simulation/state.ts";
import { type WorldReader, createWorldReader } from "../../core/world/readonly-world.ts";
import type { Seat } from "../room/seat.ts";

export interface BotMove {
  readonly values: Packed;
  readonly presses: number;
  readonly commands: RecordedCommand[];
}

/** Runs the rules' `bot`. Its moves are recorded as a player's are, so replays and lockstep clients never run it. */
export class Bots {
  readonly #simulation: Simulation;
  readonly #entropy: () => number;
  readonly #read: WorldReader;
  #world: { readonly tick: number; readonly objects: Plain } | undefined;

  constructor(simulation: Simulation, entropy: () => number) {
    this.#simulation = simulation;
    this.#entropy = entropy;
    this.#read = createWorldReader(simulation.rules.game.layout.tables);
  }

  /** The sealed commands that a seat's bot must now reveal, even if the seat's player has come back. */
  reveals({ number: seat, unrevealed }: Seat): RecordedCommand[] {
    const { state, rules, constants } = this.#simulation;
    const owed = state.rounds.filter((round) => round.revealing && !hasSent(round.reveals, seat));
    if (owed.length === 0) return [];
    const sealer = new Sealer(rules.game, constants.id, seat, unrevealed);
    return sealer.update(owed).map(([index, envelope]) => [seat, index, envelope]);
  }

  /** `lastValues` are the seat's held values, if the state does not have them yet. */
  play(seat: Seat, lastValues?: Packed): BotMove {
    const { state, rules, options, constants } = this.#simulation;
    const { layout, tickRate, sealing } = rules.game;
    if (this.#world?.tick !== state.tick) this.#world = { tick: state.tick, objects: this.#read(state.frame) };
    const sealer = sealing && new Sealer(rules.game, constants.id, seat.number, seat.unrevealed);
    const commands: RecordedCommand[] = [];
    sealer?.update(state.rounds);
    const waiting = state.rounds.filter((round) => awaitsCommit(round, seat.number));

    // Keyed by seat and tick, so that a bot leaves the rules' generator alone, and chooses the same after a restart.
    const stream = new Stream(constants.key, [1 + seat.number, state.tick, state.tick / 2 ** 32]);
    const constantEngine = (): unknown =>
      rules.game.definition.engine?.save
        ? fail(
            "bad_value",
            "A bot cannot use an engine that changes, because replays do not run bots. Read the fields.",
          )
        : this.#simulation.engine?.use();
    const context = {
      tick: state.tick + 1,
      dt: 1 / tickRate,
      options,
      roster: state.roster,
      random: withConveniences(() => stream.fraction()),
      seat: seat.number,
      team: seat.team,
      get engine(): unknown {
        return constantEngine();
      },
      collecting: waiting.map((round) => layout.commands[round.command]!.name),
      command: (name: string, given: unknown = {}): void => {
        const index = indexOfName(layout.commands.slice(0, -1), name, "commands");
        const { type, kit } = layout.commands[index]!;
        const payload = packAt(type, given, PAYLOAD, name, "bad_value");
        const open = waiting.some((round) => round.command === index && !sealer!.unrevealed[round.round]);
        if (!kit || open)
          commands.push([seat.number, index, kit ? sealer!.commit(index, payload, this.#entropy) : payload]);
      },
    };
    let input: Plain | undefined;
    try {
      input = rules.hooks.bot!(this.#world.objects, context) as Plain | undefined;
    } catch (cause) {
      throw new EdgetickError(
        "rule_error",
        `${rules.game.name}: in bot() after tick ${state.tick}: ${messageOf(cause)}`,
        { cause },
      );
    }
    if (sealer) seat.keepUnrevealed(sealer.unrevealed);

    const held = lastValues ?? state.inputs[seat.number] ?? layout.input.initial;
    if (!input) return { values: held, presses: 0, commands };
    const merge = (): Packed =>
      pack(layout.input, overlay(layout.input, unpack(layout.input, held) as Plain, input, layout.presses), INPUT);
    const presses = layout.presses.reduce((bits, name, bit) => (input[name] ? bits | (1 << bit) : bits), 0);
    return { values: naming("The bot's input", "bad_value", merge), presses, commands };
  }
}
