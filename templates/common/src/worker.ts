import { createServer } from "edgetick/server";
import { rules } from "./rules.ts";

const server = createServer({ games: [rules] });

// A Hono app: add routes of your own to it.
export default server.app;
// The Durable Objects that wrangler.toml names.
export const { Match, Lobby, Ledger } = server;
