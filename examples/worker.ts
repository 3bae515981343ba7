// The whole backend of the examples. wrangler.toml names this file.
import { createServer } from "edgetick/server";
import { rules as flag } from "./flag/rules.ts";

const server = createServer({
  games: [flag],
  // Each game has one rated queue, small enough to try with two tabs.
  queues: {
    flag: { ranked: { teamSize: 1 } },
  },
});

export default server.app;
export const { Match, Lobby, Ledger } = server;
