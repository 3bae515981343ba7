import { createServer } from "../../src/cloudflare/index.ts";
import { rules } from "./carried-game.ts";

const results: unknown[] = [];
const server = createServer({
  games: [rules],
  authenticate: (token) => ({ id: token }),
  onResult: (result) => void results.push(result),
});

const controls = {
  ...server,
  results: () => results,
  inspect: (code: string) => server.match("carried", code).inspect(),
};

server.app.post("/control/:name", async (c) =>
  c.json({ value: await controls[c.req.param("name")](...(await c.req.json<unknown[]>())) }),
);
export default server.app;
export const { Match, Lobby, Ledger } = server;
