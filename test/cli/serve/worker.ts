import { defineBackend } from "edgetick";
import { createAdmin } from "edgetick/admin";
import { createServer } from "edgetick/server";
import { falling, sleeping } from "./games.ts";

const backend = defineBackend(sleeping, {
  calls: {
    // It fails until a restart with this variable. After that, only the match's stored alarm can try it again.
    async save(_sent, { env }) {
      if (!env.RESTARTED) throw new Error("Not yet.");
      await env.DB.prepare("INSERT INTO notes VALUES ('saved')").run();
    },
  },
});

const server = createServer({
  games: [falling, sleeping],
  backends: [backend],
  admin: createAdmin(),
  limits: { createsPerMinutePerAddress: 2 },
});
const { app } = server;

app.get("/echo", (c) => c.json({ url: c.req.url, headers: c.req.header() }));
app.get("/env", (c) =>
  c.json(Object.fromEntries(Object.entries(c.env).filter(([name]) => /^(V_|EDGETICK)/.test(name)))),
);
app.get("/notes", async (c) => c.json((await c.env.DB.prepare("SELECT text FROM notes").raw()).flat()));
app.put("/stored", async (c) => c.json(await c.env.JOBS.send(await c.req.text()).then(() => null)));
app.get("/stored", async (c) => c.json([await c.env.KV.get("job"), await (await c.env.FILES.get("job"))?.text()]));
app.get("/cron", async (c) => c.json(await c.env.KV.get("cron", "json")));

export default {
  fetch: app.fetch,
  async scheduled({ cron, scheduledTime }, env) {
    const { items } = await server.matches(sleeping.game);
    await env.KV.put("cron", JSON.stringify({ cron, scheduledTime, matches: items.length }));
  },
  async queue({ messages: [{ body }] }, env) {
    await Promise.all([env.KV.put("job", body), env.FILES.put("job", body)]);
  },
};
export const { Match, Lobby, Ledger } = server;
