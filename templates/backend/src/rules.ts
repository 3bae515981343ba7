// Only the Worker runs these rules. They cannot wait for a database, so backend.ts does that for them.
import { defineRules, t } from "edgetick";
import { MAX_WORD_LENGTH, game } from "./game.ts";

export const rules = defineRules(game, {
  // The host of a public match is a stranger, so may not kick players or lock the match.
  policy: { kick: "private", lock: "private" },
  // In turns mode, a player who closes the page would otherwise keep the seat for good.
  graceSeconds: 120,

  // The backend's `create` hook fills this. No page is sent it.
  secret: { word: t.string(MAX_WORD_LENGTH) },

  setup(world, ctx) {
    world.shown = "_".repeat(ctx.secret.word.length);
  },

  // `ctx.profile` is what the backend's `join` hook read about this player.
  join(world, ctx) {
    world.players.spawn({ coins: ctx.profile.coins }, { owner: ctx.seat });
  },

  commands: {
    guess(world, { letter }, ctx) {
      if (world.tried.includes(letter)) return ctx.refuse(`Somebody has tried ${letter} already.`);
      world.tried.push(letter);
      const { word } = ctx.secret;
      world.shown = Array.from(word, (each) => (world.tried.includes(each) ? each : "_")).join("");

      const coins = word.split(letter).length - 1;
      if (coins > 0) {
        world.players.of(ctx.seat)!.coins += coins;
        // A call is stored with the match, and tried until the backend takes it. A crash does not lose it.
        ctx.call("reward", { coins }, { seat: ctx.seat });
      } else {
        world.lives--;
      }

      if (world.shown === word) ctx.end({ reason: `You found ${word}!` });
      else if (world.lives === 0) ctx.end({ reason: `No lives left. The word was ${word}.` });
    },
  },
});
