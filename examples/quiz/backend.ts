// The quiz's async side: it reads questions from D1, and keeps each player's coins and hats there.
import { defineBackend } from "edgetick";
import { type Hat, PRICES, type Topic } from "./game.ts";
import { rules } from "./rules.ts";

// This types `env` in every hook. In a project of your own, `wrangler types` writes it.
declare global {
  namespace Cloudflare {
    interface Env {
      DB: D1Database;
    }
  }
}

export const backend = defineBackend(rules, {
  // Runs before a match or a rematch is made. With all its questions in hand, a quiz plays on if D1 goes down.
  async create({ options: { topic, rounds } }, { env }) {
    const { results } = await env.DB.prepare(
      "SELECT * FROM questions WHERE ?1 IN ('mixed', topic) ORDER BY random() LIMIT ?2",
    )
      .bind(topic, rounds)
      .all<{ topic: Topic; text: string; answer: string; wrong1: string; wrong2: string; wrong3: string }>();
    if (results.length === 0) return { refuse: "There are no questions on that topic yet." };
    const questions = results.map(({ topic, text, answer, wrong1, wrong2, wrong3 }) => {
      // Sorted, so that their order says nothing about which is right.
      const choices = [answer, wrong1, wrong2, wrong3].sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
      return { question: { topic, text, choices }, right: choices.indexOf(answer) };
    });
    return { secret: { questions } };
  },

  // Runs before a player gets a seat. If it throws, they are told to try again.
  async join({ player }, { env }) {
    return { profile: await walletOf(env.DB, player) };
  },

  // After a crash or a time-out, a handler runs again with the same `id`. As a primary key, that makes a repeat harmless.
  calls: {
    async reward({ coins }, { id, player, env }) {
      await env.DB.prepare("INSERT INTO payments (id, player, coins) VALUES (?, ?, ?) ON CONFLICT DO NOTHING")
        .bind(id, player, coins)
        .run();
    },

    // Buys the hat if need be, and puts it on. One statement checks the balance and pays, so two matches cannot both spend it.
    async wear({ hat }, { id, player, env }) {
      await env.DB.batch([
        env.DB.prepare(
          `INSERT INTO payments (id, player, coins, hat) SELECT ?1, ?2, -?3, ?4
           WHERE (SELECT total(coins) FROM payments WHERE player = ?2) >= ?3 ON CONFLICT DO NOTHING`,
        ).bind(id, player, PRICES[hat], hat),
        env.DB.prepare("REPLACE INTO outfits SELECT player, hat FROM payments WHERE player = ? AND hat = ?").bind(
          player,
          hat,
        ),
      ]);
      return walletOf(env.DB, player!);
    },
  },
});

async function walletOf(db: D1Database, player: string): Promise<{ coins: number; hats: Hat[]; hat: Hat }> {
  const row = await db
    .prepare(
      `SELECT total(coins) AS coins, group_concat(hat) AS hats, (SELECT hat FROM outfits WHERE player = ?1) AS hat
       FROM payments WHERE player = ?1`,
    )
    .bind(player)
    .first<{ coins: number; hats: string | null; hat: Hat | null }>();
  const { coins, hats, hat } = row!;
  return { coins, hats: (hats?.split(",") ?? []) as Hat[], hat: hat ?? "none" };
}
