// A page that was built with the first release, beside one built today, against today's server in workerd.
import * as current from "edgetick";
import { createClient } from "edgetick/client";
import { verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import * as released from "../fixtures/release-1/client.js";
import { eventually, hosted } from "../worker/hosted.ts";
import { VARIANTS, goldenRules } from "./game.ts";

const server = hosted({
  source: `
    import * as edgetick from "../../src/index.ts";
    import { createServer } from "../../src/cloudflare/index.ts";
    import { VARIANTS, goldenRules } from "../release/game.ts";
    const server = createServer({ games: Object.keys(VARIANTS).map((variant) => goldenRules(edgetick, variant)) });
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`,
});

test.each(Object.keys(VARIANTS))(
  "the released client plays a %s match through a crash to its rematch",
  async (variant) => {
    const [oldRules, rules] = [goldenRules(released, variant), goldenRules(current, variant)];
    const oldClient = released.createClient(server.url, { name: "Old" });
    const old = await server.keep(oldClient.quickPlay(oldRules));
    const fresh = await server.keep(createClient(server.url, { name: "New" }).quickPlay(rules));
    const [heard, desyncs] = [[], []];
    old.on("said", ({ text }) => heard.push(text));
    old.onDesync((desync) => desyncs.push(desync));
    expect(fresh.code).toBe(old.code);
    await eventually(() => expect(old.roster).toHaveLength(2));
    await old.start();
    await eventually(() => expect(old.status).toBe("playing"));

    if (variant !== "turns") {
      old.setInput({ move: { x: 0, y: 1 } });
      const { y } = old.confirmed.players.of(old.seat);
      await eventually(() => expect(old.confirmed.players.of(old.seat).y).toBeGreaterThan(y + 20));
    }
    await expect(old.command("say", { text: "rude" })).rejects.toMatchObject({ code: "refused", message: "Be nice." });
    await fresh.command("say", { text: "héllo 👋" });
    await eventually(() => expect(heard).toEqual(["héllo 👋"]));
    await server.workerd.kill();
    await old.command("say", { text: "end" });
    await eventually(() => expect([old.status, fresh.status]).toEqual(["ended", "ended"]));

    expect([old.confirmed.said, old.result, desyncs]).toEqual([["héllo 👋", "end"], fresh.result, []]);
    expect(verifyReplay(rules, await old.replay())).toMatchObject({ ok: true });
    // A page with a replay viewer has the released reader, too.
    expect(released.playReplay(oldRules, await old.replay()).result).toEqual(fresh.result);
    await eventually(async () => expect((await oldClient.history(oldRules)).items).toMatchObject([{ code: old.code }]));
    const next = await server.keep(old.rematch());
    expect((await server.keep(fresh.rematch())).code).toBe(next.code);
  },
);
