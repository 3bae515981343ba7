import { createAdmin } from "edgetick/admin";
import { createServer } from "edgetick/server";
import { rules } from "./rules.ts";

// `admin` is the console, at /admin. `npm start` prints its address, and a deploy needs the secret ADMIN_SECRET.
const server = createServer({ games: [rules], admin: createAdmin() });

// A Hono app: add routes of your own to it.
export default server.app;
// The Durable Objects that wrangler.toml names.
export const { Match, Lobby, Ledger } = server;
