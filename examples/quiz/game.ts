// A party quiz. A shared screen shows the questions, and each player answers on their phone.
import { defineGame, t } from "edgetick";

export const TOPICS = ["mixed", "animals", "space", "world", "food", "science"] as const;
export const HATS = ["none", "party", "chef", "top", "viking", "wizard", "crown"] as const;
export type Topic = (typeof TOPICS)[number];
export type Hat = (typeof HATS)[number];
export const PRICES = { none: 0, party: 20, chef: 40, top: 70, viking: 120, wizard: 200, crown: 350 } as const;
export const COINS_FOR_AN_ANSWER = 10;
export const COINS_FOR_A_WIN = 25;
export const MAX_ROUNDS = 12;

export const choice = t.int(0, 3);
export const question = { topic: t.enum(TOPICS), text: t.string(140), choices: t.list(t.string(40), 4) };
const coins = t.int(0, 1e9);
const points = t.int(0, 1e5);
const hat = t.enum(HATS);
const hats = t.list(hat, HATS.length);
const wallet = { coins, hats, hat };

export const game = defineGame({
  name: "quiz",
  mode: "turns",
  seats: { min: 1, max: 12 },
  start: "host",
  options: {
    topic: t.enum(TOPICS),
    rounds: t.int(1, MAX_ROUNDS).default(7),
    answerSeconds: t.int(3, 120).default(15),
    revealSeconds: t.int(1, 30).default(5),
  },
  state: {
    /** Counts from 1. It is 0 in the waiting room. */
    round: t.int(0, MAX_ROUNDS),
    rounds: t.int(0, MAX_ROUNDS),
    question,
    /** When answers close, on the clock of `match.time`. */
    deadline: t.float(),
    /** The right choice. It is null until the reveal, so no page has it early. */
    right: t.optional(choice),
    players: t.table({
      score: points,
      hat,
      /** Until the reveal, the others learn only that a player has answered. */
      hasAnswered: t.bool(),
      guess: t.optional({ choice, points }).ownerOnly(),
      revealed: t.optional({ choice, points }),
      /** The coins won in this match. */
      won: coins,
      coins: coins.ownerOnly(),
      hats: hats.ownerOnly(),
      trying: t.optional(hat).ownerOnly(),
    }),
  },
  commands: { answer: { round: t.int(1, MAX_ROUNDS), choice }, wear: { hat } },
  events: { notice: { text: t.string(140) } },
  timers: { reveal: {}, next: {} },

  // The three parts below pass between the rules and backend.ts. No page is sent any of them.
  // What the backend knows of a player who joins:
  profile: wallet,
  // What the rules ask of the backend:
  calls: {
    reward: { send: { coins } },
    wear: { send: { hat, won: coins }, answer: wallet, deadlineSeconds: 10 },
  },
  // What the backend, or an operator in the console, can tell the rules:
  signals: { announce: { text: t.string(140) } },
});

export type Quiz = typeof game;
