// The Worker and the page both import this file. Every type in the other files is inferred from it.
import { defineGame, t } from "edgetick";

export const LETTERS = Array.from("ABCDEFGHIJKLMNOPQRSTUVWXYZ");
export const MAX_WORD_LENGTH = 12;
export const LIVES = 8;

const coins = t.int(0, 1e9);

export const game = defineGame({
  name: "words",
  // Raise this when you deploy a change to the rules.
  version: 1,
  // Nothing ticks: the match moves on a command, and sleeps in between.
  mode: "turns",
  seats: { min: 1, max: 4 },
  state: {
    // The word, with "_" for each letter that nobody has found.
    shown: t.string(MAX_WORD_LENGTH),
    tried: t.list(t.enum(LETTERS), LETTERS.length),
    lives: t.int(0, LIVES).default(LIVES),
    players: t.table({ coins }),
  },
  commands: { guess: { letter: t.enum(LETTERS) } },

  // These two pass between the rules and backend.ts. No page is sent them.
  profile: { coins },
  calls: { reward: { send: { coins } } },
});
