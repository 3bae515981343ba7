// A lockstep client gets events by running ticks. It must hear what a realtime one would, even where it skips some.
import { simulate } from "edgetick/testing";
import { describe, expect, test } from "vitest";
import { tagRules } from "../support/tag.ts";

describe.each([
  ["realtime", {}],
  ["lockstep", { mode: "lockstep" }],
  ["rollback", { mode: "lockstep", lockstep: { rollback: true } }],
])("in a %s match", (_, mode) => {
  const rules = tagRules(
    { ...mode, seats: { min: 2, max: 3 } },
    {
      join: (_world, ctx) => ctx.emit("heard", { text: `welcome ${ctx.seat}` }, { seat: ctx.seat }),
      start: (_world, ctx) => ctx.emit("heard", { text: "go" }),
    },
  );

  async function listener(joining) {
    const player = await joining;
    const heard = [];
    player.match.on("heard", ({ text }) => heard.push(text));
    return { ...player, heard };
  }

  test("a newcomer hears the events of the tick in which it joins, and a reloaded page does not again", async () => {
    const sim = simulate(rules);
    const players = [];
    for (let count = 0; count < 3; count++) players.push(await listener(sim.join({ rttMs: 60 })));
    await sim.run(1000);
    players.push(await listener(players[1].rejoin()));
    await sim.run(1000);
    expect(players.map(({ heard }) => heard)).toEqual([["welcome 0", "go"], ["welcome 1", "go"], ["welcome 2"], []]);
  });

  test.each([2000, 20_000])("a player who is offline for %i ms hears each event once", async (offlineMs) => {
    const sim = simulate(rules);
    const [ada, bo] = [await listener(sim.join()), await listener(sim.join())];
    await sim.until(bo.match.command("say", { text: "before" }));
    ada.link.cut(offlineMs);
    await sim.until(bo.match.command("say", { text: "meanwhile" }));
    await sim.run(offlineMs + 3000);
    await sim.until(bo.match.command("say", { text: "after" }));
    await sim.run(500);
    expect(ada.heard).toEqual(["welcome 0", "go", "before", "meanwhile", "after"]);
  });

  test("when a command resolves, the confirmed world has its effect", async () => {
    const sim = simulate(rules);
    const [{ match }] = [await sim.join({ rttMs: 60 }), await sim.join()];
    const lengths = [];
    for (let count = 0; count < 60; count++) {
      void match.command("say", { text: "hi" }).then(() => lengths.push(match.confirmed.said.length - count));
      await sim.run(37);
    }
    await sim.run(1500);
    expect(lengths).toHaveLength(60);
    expect(Math.min(...lengths)).toBeGreaterThan(0);
  });
});

test.each([0, 40, 80])("ticks that had come but not run when a long outage began still fire (%i)", async (offsetMs) => {
  const step = (_world, ctx) => ctx.emit("heard", { text: String(ctx.tick) });
  const sim = simulate(tagRules({ mode: "lockstep", sendRate: 10 }, { step }));
  const [ada] = [await sim.join({ rttMs: 80 }), await sim.join()];
  const ticks = [];
  ada.match.on("heard", ({ text }) => ticks.push(Number(text)));
  await sim.run(3000 + offsetMs);
  ada.link.cut(20_000);
  await sim.run(24_000);
  expect(ticks.length).toBeGreaterThan(750);
  expect(ticks).toEqual(ticks.map((_, index) => ticks[0] + index));
});

test("an event that rollback predicted does not fire again after a long outage", async () => {
  const sim = simulate(tagRules({ mode: "lockstep", lockstep: { rollback: true } }));
  const [ada] = [await sim.join({ rttMs: 200 }), await sim.join()];
  const heard = [];
  ada.match.on("fired", (_event, { onCancel }) => (heard.push("fired"), onCancel(() => heard.push("cancelled"))));
  await sim.run(3000);
  ada.match.press("fire");
  while (sim.world.shots === 0) await sim.run(5);
  ada.link.cut(20_000);
  await sim.run(24_000);
  expect(heard).toEqual(["fired"]);
});
