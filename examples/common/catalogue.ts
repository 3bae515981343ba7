// The example games, for the front page and the playground. Each one's pages are in the folder of its name.
import { type Game, defineGame } from "edgetick";
import { game as arena } from "../arena/game.ts";
import { game as cards } from "../cards/game.ts";
import { game as flag } from "../flag/game.ts";
import { game as quiz } from "../quiz/game.ts";
import { game as skirmish } from "../skirmish/game.ts";

export interface Example {
  readonly game: Game;
  readonly title: string;
  readonly about: string;
  /** The ids of the front page's parts that this game has no use for. */
  readonly lacks?: readonly string[];
  /** Whether its page plays offline, given `?practice`. */
  readonly hasPractice?: boolean;
  /** Where else than on the edge it can run. Its page takes this as `?on=`, and the Worker serves it as NAME-ON. */
  readonly alsoOn?: "player" | "mesh";
}

export const EXAMPLES: readonly Example[] = [
  {
    game: flag,
    title: "Flag",
    about: "Capture the flag, with prediction. On the edge, on a player or offline.",
    hasPractice: true,
    alsoOn: "player",
  },
  { game: arena, title: "Arena", about: "A shooter, with lag compensation and a limited view." },
  {
    // Lists need only a game's name. Importing the real definition would bring Rapier into the front page.
    game: defineGame({ name: "pitch", seats: { min: 1, max: 6 }, state: {} }),
    title: "Pitch",
    about: "Car football in 3D, with Rapier's physics predicted on every page.",
  },
  { game: cards, title: "Cards", about: "A card game in turns, with hidden hands, drawn with React." },
  {
    game: skirmish,
    title: "Skirmish",
    about: "A battle of armies in lockstep, on the edge or as a mesh. Only orders are sent.",
    alsoOn: "mesh",
  },
  {
    game: quiz,
    title: "Quiz",
    about: "A party game for a television and phones, with its questions and coins in D1.",
    lacks: ["invite", "ranked", "replay", "standings", "history"],
  },
];

/** The example of that name, or else the first. */
export function exampleNamed(name: string | null): Example {
  return EXAMPLES.find(({ game }) => game.name === name) ?? EXAMPLES[0]!;
}

/** The game under the name that the Worker serves it by, when it runs in that place. */
export function servedGame({ game, alsoOn }: Example, on: string | null): Game {
  return on === alsoOn ? { ...game, name: `${game.name}-${on}` } : game;
}
