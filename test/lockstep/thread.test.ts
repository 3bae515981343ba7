// The two sides of a threaded client, joined by a port on virtual time. test/examples has them in a real Web Worker.
import { defineGame, defineRules, sealed, t } from "edgetick";
import { createThreadedClient } from "edgetick/client";
import { serveDevtools } from "edgetick/devtools";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { controlsOf } from "../../client/devtools/tune.ts";
import { HIDDEN_UPDATE_EVERY_MS, MAX_UNACKNOWLEDGED_UPDATES } from "../../client/thread/publisher.ts";
import { serve } from "../../client/thread/serve.ts";
import { filesExporting, realtimeBundle } from "../support/realtime-bundle.ts";
import { BULLET_SPEED, RIGHT, SPEED, STILL, plain, tagGame, tagRules } from "../support/tag.ts";
import { threaded } from "../support/threaded.ts";
import { drawFor, lockstepTag, stepsOf } from "./support.ts";

test("reactive proxies are taken as input and as commands, as they are without a worker", async () => {
  const { sim, match } = await threaded(tagRules());
  match.setInput({ move: new Proxy({ x: 1 }, {}) });
  await sim.until(match.command("say", new Proxy({ text: "hi" }, {})));
  expect([match.confirmed.said, match.confirmed.players.of(1).x > 100]).toEqual([["hi"], true]);
});

test("a Map in a command is refused, as it is without a worker", async () => {
  const commands = { say: { text: t.string(80), scores: t.map(t.int(0, 9), 9) } };
  const { sim, match } = await threaded(tagRules({ commands }));
  const sent = match.command("say", { text: "hi", scores: new Map([["a", 1]]) });
  await expect(sim.until(sent)).rejects.toThrow("say.scores is a Map");
});

describe.each([
  ["realtime", tagRules()],
  ["lockstep", lockstepTag()],
  ["rollback", lockstepTag({ lockstep: { rollback: true } })],
])("a %s match in a worker", (mode, rules) => {
  test("is drawn smoothly from the page's own view()", async () => {
    const { sim, match, other } = await threaded(rules, { rttMs: 100, jitterMs: 20 });
    for (const each of [match, other.match]) each.setInput(RIGHT);
    await sim.run(1500);
    const drawn = await drawFor(sim, match, 2000, ({ players }) => [players.of(0).x, players.of(1).x]);
    for (const seat of [0, 1]) {
      const steps = stepsOf(drawn.map((xs) => xs[seat]));
      expect(Math.min(...steps)).toBeGreaterThan((0.8 * SPEED) / 60);
      expect(Math.max(...steps)).toBeLessThan((1.2 * SPEED) / 60);
    }
    for (const each of [match, other.match]) each.setInput(STILL);
    await sim.run(1500);
    expect(plain(match.confirmed)).toEqual(plain(sim.world));
    expect(match.view().players.of(1).x).toBe(sim.world.players.of(1).x);
  });

  test("fires each event once, and draws one bullet with one key", async () => {
    const { sim, match } = await threaded(rules);
    const heard = [];
    match.on("fired", ({ seat }, { predicted }) => heard.push([seat, predicted]));
    match.onRemove(({ table, reason }) => heard.push([table, reason]));
    match.press("fire");
    const bullets = (await drawFor(sim, match, 2200, (view) => [...view.bullets])).flat();
    expect(heard).toEqual([
      [1, mode !== "lockstep"],
      ["bullets", "despawned"],
    ]);
    expect(new Set(bullets.map(({ key }) => key)).size).toBe(1);
    expect(Math.max(...stepsOf(bullets.map(({ x }) => x)))).toBeLessThan((1.3 * BULLET_SPEED) / 60);
  });

  test("comes back after a restart", async () => {
    const { sim, match, other } = await threaded(rules);
    const statuses = [];
    match.onStatus((status) => statuses.push(status));
    other.match.setInput(RIGHT);
    await sim.run(1700);
    await sim.restart();
    other.match.setInput(STILL);
    await drawFor(sim, match, 2500, () => {});
    expect(statuses).toEqual(["reconnecting", "playing"]);
    expect(match.view().players.of(0).x).toBe(sim.world.players.of(0).x);
  });
});

test("the page's match has every member of a match, with the same values", async () => {
  const { match, player } = await threaded(tagRules());
  expect(Object.keys(match).sort()).toEqual(Object.keys(player.match).sort());
  for (const name of ["code", "seat", "status", "error", "result", "roster", "options", "locked"])
    expect(match[name]).toEqual(player.match[name]);
  expect(match.time).toBeCloseTo(player.match.time, 0);
});

test.each(["with", "without"])(
  "a match %s a worker can be destructured, spread and put behind a proxy",
  async (form) => {
    const { sim, match: threadedMatch, other } = await threaded(tagRules());
    const match = form === "with" ? threadedMatch : other.match;
    const proxy = new Proxy(match, {});
    const { setInput, command, view, onSnapshot } = proxy;
    const ticks = [];
    onSnapshot(() => ticks.push(proxy.tick));
    setInput(RIGHT);
    await sim.until(command("say", { text: "hi" }));
    await sim.run(500);
    expect(view().players.of(proxy.seat).x).toBeGreaterThan(100 + SPEED / 4);
    expect({ ...proxy }).toMatchObject({ status: "playing", tick: ticks.at(-1), confirmed: { said: ["hi"] } });
    proxy.leave();
    expect(proxy.status).toBe("closed");
  },
);

test("the dev tools' controls reach a worker once it serves them", async () => {
  const { sim, match, other } = await threaded(tagRules());
  const tune = (...tuning) => sim.until(controlsOf(match).tune(...tuning));
  expect(await tune("latency", 200)).toBe(false);
  serveDevtools();
  expect(await tune("latency", 200)).toBe(true);
  await sim.run(8000);
  expect(match.stats.rttMs).toBeCloseTo(300, -1);

  for (const each of [match, other.match]) each.setInput(RIGHT);
  const leads = async () => {
    await sim.run(600);
    return [0, 1].map((seat) => Math.sign(match.view().players.of(seat).x - match.confirmed.players.of(seat).x));
  };
  expect(await leads()).toEqual([-1, 1]);
  await tune("interpolate", false);
  expect(await leads()).toEqual([0, 1]);
  await tune("predict", false);
  expect(await leads()).toEqual([0, 0]);
});

test("errors keep their code and message, and bad input throws at its caller", async () => {
  const { sim, match, client, other } = await threaded(tagRules());
  const refusal = { name: "EdgetickError", code: "refused", message: "Be nice." };
  await expect(sim.until(match.command("say", { text: "rude" }))).rejects.toMatchObject(refusal);
  expect(() => match.setInput({ jump: 1 })).toThrow('has no field "jump"');
  expect(() => match.press("jump")).toThrow("is not one of the game's presses");
  await expect(sim.until(client.quickPlay(tagGame({ tickRate: 5 })))).rejects.toThrow("was not given this definition");
  await sim.until(other.match.kick(1));
  await sim.run(500);
  expect([match.status, match.error.code]).toEqual(["closed", "kicked"]);
});

test("leaving closes the page's match at once, and gives up the seat", async () => {
  const { sim, match, other } = await threaded(tagRules());
  match.leave();
  expect(match.status).toBe("closed");
  await sim.run(500);
  expect(other.match.roster).toHaveLength(1);
});

test("a predicted event that the server denies is cancelled on the page", async () => {
  const { sim, match } = await threaded(tagRules());
  const log = [];
  match.on("fired", (_, { onCancel }) => (log.push("fired"), onCancel(() => log.push("cancelled"))));
  sim.world.players.of(1).ammo = 0;
  match.press("fire");
  await sim.run(2000);
  expect(log).toEqual(["fired", "cancelled"]);
});

test("a hidden page gets a few messages a second and a frozen one a handful, and both return to the present", async () => {
  const { sim, match, other, page, player } = await threaded(lockstepTag());
  const heard = [];
  match.on("heard", ({ text }) => heard.push(text));
  other.match.setInput(RIGHT);
  Object.assign(page, { hidden: true, received: 0 });
  await sim.run(5000);
  expect(page.received).toBeLessThanOrEqual(5000 / HIDDEN_UPDATE_EVERY_MS + 2);

  Object.assign(page, { frozen: [], received: 0 });
  void other.match.command("say", { text: "early" });
  await sim.run(5000);
  void other.match.command("say", { text: "late" });
  await sim.run(5000);
  expect(page.received).toBeLessThanOrEqual(MAX_UNACKNOWLEDGED_UPDATES);

  const { frozen } = page;
  Object.assign(page, { hidden: false, frozen: null });
  for (const deliver of frozen) deliver();
  await drawFor(sim, match, 100, () => {});
  expect(heard).toEqual(["early", "late"]);
  expect(Math.abs(match.view().players.of(0).x - player.match.view().players.of(0).x)).toBeLessThan(15);
});

test("a turn-based match keeps hidden fields hidden, answers after its state, and passes on reveals", async () => {
  const game = defineGame({
    name: "bids",
    mode: "turns",
    seats: { min: 2, max: 2 },
    state: { hands: t.table({ card: t.int(0, 9).ownerOnly() }) },
    commands: { draw: {}, bid: sealed({ coins: t.int(0, 9) }) },
  });
  const rules = defineRules(game, {
    join: (world, ctx) => void world.hands.spawn({ card: 3 }, { owner: ctx.seat }),
    start: (_, ctx) => ctx.collect("bid", { seconds: 60 }),
    commands: { draw: (world, _, ctx) => world.hands.of(ctx.seat).card++, bid() {} },
  });
  const { sim, match, other, page } = await threaded(rules);
  const reveals = [];
  match.onReveal("bid", ({ revealed }) => reveals.push(revealed.map(({ command }) => command.coins)));
  const cards = match.command("draw").then(() => [...match.view().hands].map(({ card }) => card));
  expect(await sim.until(cards)).toEqual([undefined, 4]);
  await sim.until(Promise.all([other.match.command("bid", { coins: 2 }), match.command("bid", { coins: 5 })]));
  await sim.run(1000);
  expect(reveals).toEqual([[2, 5]]);
  const { received } = page;
  await sim.run(5000);
  expect(page.received).toBe(received);
  expect(match.time).toBeCloseTo(other.match.time, 0);
});

describe("joining through a worker", () => {
  const rules = tagRules();

  /** A page whose worker has this client, over a real MessageChannel. */
  function pageWith(connect) {
    const { port1, port2 } = new MessageChannel();
    onTestFinished(() => port1.close());
    serve([rules], port2, connect);
    return createThreadedClient(port1, "http://localhost/game/", { name: "Ada", token: "secret" });
  }

  test("uses the page's identity and storage", async () => {
    const key = "edgetick:ws://localhost/socket";
    const sessionStorage = { [key]: "old salts", other: "private", setItem: vi.fn() };
    vi.stubGlobal("window", { sessionStorage });
    onTestFinished(() => void vi.unstubAllGlobals());
    const client = pageWith((url, { name, token }, storeAt) => ({
      async join(_, code) {
        const read = [storeAt(null, key).get(), storeAt(null, "other").get()];
        storeAt(null, key).set("new salts");
        throw new Error(JSON.stringify([url, name, await token(), code, ...read]));
      },
    }));
    const seen = ["http://localhost/game/", "Ada", "secret", "ABC", "old salts", null];
    await expect(client.join(rules.game, "ABC")).rejects.toThrow(JSON.stringify(seen));
    expect(sessionStorage.setItem).toHaveBeenCalledWith(key, "new salts");
  });

  test("passes on a queue's status, and its cancellation", async () => {
    const client = pageWith(() => ({
      queue: (_, { name, onStatus, signal }) =>
        new Promise((_resolve, reject) => {
          signal.addEventListener("abort", () => reject(new Error(`Left ${name}.`)));
          onStatus({ state: "searching" });
        }),
    }));
    const cancel = new AbortController();
    const onStatus = ({ state }) => state === "searching" && cancel.abort();
    await expect(client.queue(rules.game, { name: "ranked", onStatus, signal: cancel.signal })).rejects.toThrow(
      "Left ranked.",
    );
  });

  test("names the missing call when the worker stays silent, can be aborted meanwhile, and recovers", async () => {
    vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
    const { port1, port2 } = new MessageChannel();
    onTestFinished(() => (vi.useRealTimers(), port1.close()));
    const client = createThreadedClient(port1, "http://localhost");
    const cancel = new AbortController();
    const joins = [{ signal: cancel.signal }, {}].map((given) => client.quickPlay(rules.game, given).catch((e) => e));
    cancel.abort();
    expect(await joins[0]).toMatchObject({ code: "aborted" });
    vi.advanceTimersByTime(20_000);
    expect(await joins[1]).toMatchObject({ code: "unreachable", message: expect.stringMatching(/serveThreaded/) });

    // Its script was only slow to arrive. The two joins that failed must not take seats now.
    const quickPlay = vi.fn(() => Promise.reject(new Error("Served.")));
    serve([rules], port2, () => ({ quickPlay }));
    await expect(client.quickPlay(rules.game)).rejects.toThrow("Served.");
    expect(quickPlay).toHaveBeenCalledOnce();
  });

  test("fails plainly when the worker does not load", async () => {
    const worker = Object.assign(new EventTarget(), { postMessage() {} });
    const joining = createThreadedClient(worker, "http://localhost").quickPlay(rules.game);
    worker.dispatchEvent(new Event("error"));
    await expect(joining).rejects.toThrow("The Web Worker failed: its script did not load.");
  });
});

test("a page that uses no worker bundles none of this", async () => {
  const { files } = await realtimeBundle();
  expect(files).toContain(filesExporting("createClient")[0]);
  const symbols = ["createThreadedClient", "serveThreadedClient", "Mirror", "Publisher", "Playback", "openChannel"];
  expect(symbols.flatMap(filesExporting).filter((path) => files.includes(path))).toEqual([]);
});
