// A right answer scores 500 to 1,000 points, by its speed, and earns coins. The last question counts double.
import { type Context, type Entity, type Value, type World, defineRules, t } from "edgetick";
import { COINS_FOR_AN_ANSWER, COINS_FOR_A_WIN, MAX_ROUNDS, type Quiz, choice, game, question } from "./game.ts";

// The backend's `create` fills this in.
const secret = { questions: t.list({ question, right: choice }, MAX_ROUNDS) };
type Quizmaster = Context<Quiz, Value<typeof secret>>;

export const rules = defineRules(game, {
  secret,
  // Long enough for a phone whose screen has locked.
  graceSeconds: 180,
  // A replay holds every question and every wallet.
  policy: { replays: "operator" },

  join(world, ctx) {
    // The profile comes from the backend's `join`, so no page can forge it.
    const { coins, hats, hat } = ctx.profile;
    world.players.spawn({ coins, hats: [...hats], hat }, { owner: ctx.seat });
  },

  start(world, ctx) {
    world.rounds = ctx.secret.questions.length;
    askNext(world, ctx);
  },

  commands: {
    answer(world, { round, choice }, ctx) {
      const me = world.players.of(ctx.seat)!;
      if (round !== world.round || world.right !== null) return ctx.refuse("That question has closed.");
      if (me.hasAnswered) return ctx.refuse("You have already answered.");
      const speed = (world.deadline - ctx.time) / ctx.options.answerSeconds;
      const points = Math.round(500 + 500 * Math.max(0, speed)) * (round === world.rounds ? 2 : 1);
      me.guess = { choice, points };
      me.hasAnswered = true;
    },
    wear(world, { hat }, ctx) {
      const me = world.players.of(ctx.seat)!;
      if (me.trying !== null) return ctx.refuse("One hat at a time.");
      me.trying = hat;
      // The player may be in another match too, so only the database can say what they can afford.
      ctx.call("wear", { hat, won: me.won }, { seat: ctx.seat });
    },
  },

  // A call's answer arrives in a later tick, exactly once. It is null if the backend missed the deadline.
  answers: {
    wear(world, wallet, ctx) {
      const me = world.players.of(ctx.seat);
      if (!me) return;
      const tell = (text: string): void => ctx.emit("notice", { text }, { seat: ctx.seat! });
      me.trying = null;
      if (!wallet) return tell("The shop is not answering. Try again: you never pay for a hat twice.");
      if (!wallet.hats.includes(ctx.sent.hat)) tell("You do not have enough coins for that hat.");
      // One seat's calls keep their order, so this wallet lacks only what was won after the call.
      Object.assign(me, wallet, { coins: wallet.coins + me.won - ctx.sent.won });
    },
  },

  signals: {
    announce(_world, { text }, ctx) {
      ctx.emit("notice", { text });
    },
  },

  // This runs after every answer and every leave.
  step(world, ctx) {
    const players = [...world.players];
    if (world.right === null && players.length > 0 && players.every((player) => player.hasAnswered)) reveal(world, ctx);
  },

  timers: {
    reveal: (world, _nothing, ctx) => reveal(world, ctx),
    next: (world, _nothing, ctx) => askNext(world, ctx),
  },

  // This runs once, however the match ends. Only a quiz that was played to its end has ranks, and so a winner.
  finish(world, ctx) {
    for (const { seat, rank } of ctx.result.ranks) {
      const player = world.players.of(seat);
      if (rank === 1 && player && player.score > 0) pay(player, COINS_FOR_A_WIN, ctx);
    }
  },
});

function askNext(world: World<Quiz>, ctx: Quizmaster): void {
  const players = [...world.players];
  const next = ctx.secret.questions[world.round];
  if (!next) {
    const rankOf = (score: number): number => 1 + players.filter((other) => other.score > score).length;
    return ctx.end({ ranks: Object.fromEntries(players.map(({ owner, score }) => [owner!, rankOf(score)])) });
  }
  world.round++;
  world.question = next.question;
  world.right = null;
  world.deadline = ctx.time + ctx.options.answerSeconds;
  for (const player of players) Object.assign(player, { hasAnswered: false, guess: null, revealed: null });
  ctx.after(ctx.options.answerSeconds, "reveal");
}

/** Scores and coins change only here, since either would give the answer away. */
function reveal(world: World<Quiz>, ctx: Quizmaster): void {
  world.right = ctx.secret.questions[world.round - 1]!.right;
  for (const player of world.players) {
    if (!player.guess) continue;
    const isRight = player.guess.choice === world.right;
    player.revealed = { choice: player.guess.choice, points: isRight ? player.guess.points : 0 };
    player.score += player.revealed.points;
    if (isRight) pay(player, COINS_FOR_AN_ANSWER, ctx);
  }
  ctx.cancel("reveal");
  ctx.after(ctx.options.revealSeconds, "next");
}

function pay(player: Entity<Quiz, "players">, coins: number, ctx: Quizmaster): void {
  player.won += coins;
  player.coins += coins;
  // The call leaves once this tick is stored, and is tried until it succeeds: through crashes, and after the match.
  ctx.call("reward", { coins }, { seat: player.owner! });
}
