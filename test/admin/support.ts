// A Worker with a console, in real workerd.
import { createClient } from "../../client/index.ts";
import { hosted } from "../worker/hosted.ts";

export const SECRET = "a-secret-of-thirty-two-characters";
export const variables = (values) =>
  Object.fromEntries(Object.entries(values).map(([name, value]) => [name, { type: "text", value }]));

/** `settings` is source text for createServer's options. A player's token is their id. */
export function workerWith(settings = "admin: createAdmin()", env = { ADMIN_SECRET: SECRET }, more = "") {
  const source = `
    import { createAdmin } from "../../src/admin/index.ts";
    import { createServer } from "../../src/cloudflare/index.ts";
    import { backend, bazaar, duel } from "../admin/games.ts";
    const events = [];
    const server = createServer({
      games: [bazaar, duel],
      backends: [backend],
      queues: { duel: { ranked: {} } },
      authenticate: (token) => ({ id: token }),
      ${settings}
    });
    server.app.get("/events", (c) => c.json(events));
    ${more}
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`;
  return { source, env: variables(env) };
}

export function consoleServer(deploy = workerWith()) {
  const server = hosted(deploy);
  async function ask(method, path, body) {
    const answer = await server.http(method, `/v1/admin/${path}`, SECRET, body);
    if (answer.status !== 200) throw Object.assign(new Error(answer.body.error.message), answer.body.error);
    return answer.body;
  }
  return Object.assign(server, {
    get: (path) => ask("GET", path),
    post: (path, body) => ask("POST", path, body),
    as: (id, name = id, region?) => createClient(server.url, { token: id, name, region }),
    async replay(game, code, query = "") {
      const headers = { authorization: `Bearer ${SECRET}` };
      return (
        await fetch(`${server.url}/v1/admin/games/${game}/matches/${code}/replay${query}`, { headers })
      ).arrayBuffer();
    },
  });
}
