import { createAdmin } from "edgetick/admin";
import { createServer } from "edgetick/server";
import { backend } from "./backend.ts";
import { rules } from "./rules.ts";

// `admin` is the console, at /admin. `npm start` prints its address, and a deploy needs the secret ADMIN_SECRET.
const server = createServer({ games: [rules], backends: [backend], admin: createAdmin() });

// For the page's "New match" button. `import.meta.hot` exists only under `npm start`, so a build has no such route.
if (import.meta.hot) {
  server.app.post("/dev/end/:code", async (c) => {
    await server.match(rules.game, c.req.param("code")).end({ reason: "Another tab started a new match." });
    return c.body(null, 204);
  });
}

// A Hono app: add routes of your own to it.
export default server.app;
// The Durable Objects that wrangler.toml names.
export const { Match, Lobby, Ledger } = server;
