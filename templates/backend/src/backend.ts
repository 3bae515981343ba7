// The async half of the game: it reads words from D1, and keeps each player's coins there.
import { defineBackend } from "edgetick";
import { rules } from "./rules.ts";

// This types `env` in every hook and route. Add each binding of wrangler.toml here, or run `wrangler types`.
declare global {
  namespace Cloudflare {
    interface Env {
      DB: D1Database;
    }
  }
}

export const backend = defineBackend(rules, {
  // Runs before a match is made.
  async create(_match, { env }) {
    const word = await env.DB.prepare("SELECT word FROM words ORDER BY random() LIMIT 1").first<string>("word");
    return word === null ? { refuse: "The database has no words yet." } : { secret: { word } };
  },

  // Runs before a player gets a seat. Only read here, because the join can still fail.
  async join({ player }, { env }) {
    const sum = env.DB.prepare("SELECT total(coins) AS coins FROM rewards WHERE player = ?").bind(player);
    return { profile: { coins: (await sum.first<number>("coins")) ?? 0 } };
  },

  calls: {
    // A handler may run twice for one call. The id is the same both times, so the second insert does nothing.
    async reward({ coins }, { id, player, env }) {
      await env.DB.prepare("INSERT OR IGNORE INTO rewards VALUES (?, ?, ?)").bind(id, player, coins).run();
    },
  },
});
