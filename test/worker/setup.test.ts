import { expect, test } from "vitest";
import { configure } from "../../src/http/config.ts";
import { duel, squad, walk } from "./games.ts";
import { startWorkerd } from "./workerd.ts";

const HEAD = `
  import { createServer } from "../../src/cloudflare/index.ts";
  import { walk } from "./games.ts";
`;

test.each([
  [{ games: [] }, "games must list at least one"],
  [{ games: [walk.game] }, "games[0] must be rules. Pass the result of defineRules"],
  [{ games: [walk, walk] }, 'two games named "walk"'],
  [{ games: [walk], origin: [] }, 'has no "origin"'],
  [{ games: [walk], origins: ["game.example"] }, 'origins has "game.example"'],
  [{ games: [walk], origins: ["https://game.example/play"] }, "is not an origin"],
  [{ games: [walk], origins: "https://game.example" }, "origins must be a list"],
  [{ games: [walk], guests: false }, "nobody could play"],
  [{ games: [walk], onResult: "https://hook.example" }, "onResult must be a function"],
  [{ games: [walk], limits: { bodyBytes: 0 } }, "limits.bodyBytes must be a number of at least 1"],
  [{ games: [walk], replayKeepDays: Number.NaN }, "replayKeepDays must be a number"],
  [{ games: [walk], queues: { ranked: {} } }, 'queues has no "ranked". It has walk'],
  [
    { games: [walk], queues: { walk: { q: { teamSize: 2 } } } },
    "queues.walk.q.teamSize does not suit this game's teams. Use seats",
  ],
  [
    { games: [squad], queues: { squad: { q: { teamSize: 3 } } } },
    "queues.squad.q.teamSize must be a number from 1 to 2",
  ],
  [{ games: [duel], queues: { duel: { q: { seats: 1 } } } }, "from 2 to 2"],
  [{ games: [duel], queues: { duel: { q: { properties: { map: ["lava"] } } } } }, 'options.map is "lava"'],
  [{ games: [duel], queues: { duel: { q: { properties: { mode: [] } } } } }, "properties.mode must list the values"],
])("a wrong setting (case %#) is refused by name", (options, message) => {
  expect(() => configure(options as never, () => 0)).toThrow(message);
});

test("a wrong setting stops the Worker at start-up", async () => {
  const source = `${HEAD} export default createServer({ games: [walk.game] }).app;`;
  await expect(startWorkerd({ source, classes: [] })).rejects.toThrow("games[0] must be rules");
});

test.each([
  ["exported", "Match, Lobby"],
  ["declared", "Match, Lobby, Ledger"],
])("a class that is not %s gets a message that says what to add", async (_, exported) => {
  const source = `${HEAD} const server = createServer({ games: [walk] }); export default server.app; export const { ${exported} } = server;`;
  const workerd = await startWorkerd({ source, classes: ["Match", "Lobby"] });
  try {
    for (const response of [
      await fetch(`${workerd.url}/health`),
      await fetch(`${workerd.url}/v1/guests`, { method: "POST" }),
    ]) {
      const { error } = await response.json();
      expect([response.status, error.code]).toEqual([500, "misconfigured"]);
      expect(error.message).toMatch(/export const \{ Match, Lobby, Ledger \} = server.*\[exports\.Ledger\]/);
    }
  } finally {
    await workerd.close();
  }
});
