// Decides what a bot does: by the rules' `bot` while that works on what a client sees, and otherwise at random.
import type { Match } from "../../../client/api/match.ts";
import { messageOf } from "../../core/errors.ts";
import type { ReadonlyTable } from "../../core/game/definition.ts";
import type { Rules } from "../../core/game/rules.ts";
import type { Random } from "../../core/math/random.ts";
import { INPUT, PAYLOAD, type Plain, overlay, packAt, unpack } from "../../core/schema/pack.ts";
import { entryOf } from "../../core/simulation/state.ts";
import { type Referents, randomValue } from "./random-value.ts";

/** How often a random bot presses each button: about as often as an eager player. */
const PRESSES_A_SECOND = 1;
const COMMANDS_A_SECOND = 0.5;

export interface Move {
  readonly input: Plain;
  readonly presses: readonly string[];
  readonly commands: readonly (readonly [name: string, payload: unknown])[];
}

export class BotPolicy {
  /** Why the rules' `bot` is not used, or null while it is. */
  whyRandom: string | null;
  readonly #rules: Rules;
  readonly #rate: number;
  readonly #random: Random;

  constructor(rules: Rules, rate: number, random: Random) {
    this.whyRandom = rules.hooks.bot ? null : "the rules have no bot";
    this.#rules = rules;
    this.#rate = rate;
    this.#random = random;
  }

  decide(match: Match): Move {
    if (this.whyRandom !== null) return this.#atRandom(match);
    try {
      return this.#byRule(match);
    } catch (error) {
      // A client's world lacks hidden fields and unseen entities, which a bot on the server may count on.
      this.whyRandom = `the rules' bot failed on a client's view of the world: ${messageOf(error)}`;
      return this.#atRandom(match);
    }
  }

  #byRule(match: Match): Move {
    const { layout, tickRate } = this.#rules.game;
    const { seat, roster, options, tick } = match;
    const commands: [string, unknown][] = [];
    const returned = this.#rules.hooks.bot!(match.confirmed, {
      tick: tick + 1,
      dt: 1 / tickRate,
      options,
      roster,
      random: this.#random,
      seat,
      team: entryOf(roster, seat)?.team ?? null,
      // List every sealed command: the client itself refuses one that has no open round.
      collecting: layout.commands.filter(({ kit }) => kit).map(({ name }) => name),
      command(name: string, payload: unknown = {}): void {
        // A bot's numbers are clamped, where a player's would be refused.
        const type = layout.commands.find((command) => command.name === name)?.type;
        commands.push([name, type ? unpack(type, packAt(type, payload, PAYLOAD, name, "bad_value")) : payload]);
      },
    });
    const given = (returned ?? {}) as Plain;
    const whole = overlay(layout.input, unpack(layout.input, layout.input.initial) as Plain, given, layout.presses);
    packAt(layout.input, whole, INPUT, "input", "bad_value");
    return {
      input: Object.fromEntries(Object.entries(given).filter(([name]) => !layout.presses.includes(name))),
      presses: layout.presses.filter((name) => given[name]),
      commands,
    };
  }

  #atRandom(match: Match): Move {
    const { layout, mode } = this.#rules.game;
    const random = this.#random;
    const referents = this.#referents(match);
    const commands = layout.commands.slice(0, -1);
    const sends = commands.length > 0 && (mode === "turns" || random() < COMMANDS_A_SECOND / this.#rate);
    return {
      input: randomValue(layout.input, random, referents) as Plain,
      presses: layout.presses.filter(() => random() < PRESSES_A_SECOND / this.#rate),
      commands: (sends ? [random.pick(commands)] : []).map(({ name, type }) => [
        name,
        randomValue(type, random, referents),
      ]),
    };
  }

  #referents(match: Match): Referents {
    const tables = this.#rules.game.layout.tables.slice(1);
    return {
      seats: [match.seat, ...match.roster.map((player) => player.seat)],
      // Most games have no `t.ref` to fill, and should not pay for reading every entity.
      get ids() {
        const world = match.confirmed as unknown as Record<string, ReadonlyTable<{ id: number }>>;
        return [0, ...tables.flatMap(({ name }) => [...world[name]!].map(({ id }) => id))];
      },
    };
  }
}
