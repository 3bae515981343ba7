import { readFileSync } from "node:fs";
import { defineGame, defineRules, t } from "edgetick";
import { expect, test } from "vitest";
import { extrapolate } from "../../src/core/protocol/delta.ts";
import { Simulator } from "../../src/testing/simulate.ts";
import { VirtualLink } from "../../src/testing/virtual-link.ts";
import { offering } from "../support/capabilities.ts";
import { plain } from "../support/tag.ts";
import { ProtocolClient, sealOf } from "./protocol-client.ts";
import { SIGHT, bidByHand, game, rules, schemaByHand } from "./protocol-game.ts";
import { predict } from "./protocol-snapshots.ts";
import * as by from "./protocol-values.ts";

const RTT_MS = 80;
const TICK_MS = 1000 / 30;
const STILL = { move: { x: 0, y: 0 }, aim: 0 };

/** Seats the hand-written client on a socket of its own. */
async function seatByHand(sim, { schema = schemaByHand, hello } = {}) {
  const { seat, token } = sim.object.call((match) => match.admit([{ player: "hand", name: "Hand" }], sim.now)[0]);
  const link = new VirtualLink(sim.clock, sim.object, () => 0, { rttMs: RTT_MS });
  const client = new ProtocolClient(schema);
  const player = { seat, link, client, worlds: new Map(), closeCode: null, returnsReceipts: true, socket: null };
  player.sentMs = [];
  player.send = (inputs, tick = client.notice.ticking ? client.last.tick : 0) => {
    player.socket.send(client.packet(tick, inputs));
    player.sentMs[client.serial] = sim.now;
  };
  player.connect = async () => {
    player.socket = link.connect({
      open: () => player.socket.send(client.hello(token, hello)),
      close: (code) => (player.closeCode = code),
      message(bytes) {
        if (client.receive(bytes, (header) => player.socket.send(header)))
          player.worlds.set(client.last.tick, client.world);
        if (client.owesReceipt && player.returnsReceipts) player.send();
      },
    });
    await sim.run(400);
  };
  await player.connect();
  return player;
}

/** Runs, and keeps the server's own world of each tick. */
async function record(sim, ms, truths) {
  for (const endMs = sim.now + ms; sim.now < endMs; await sim.run(TICK_MS / 2))
    if (!truths.has(sim.tick)) truths.set(sim.tick, plain(sim.world));
}

/** What the game's definition and rules let a seat see of a world. */
function seenBy(seat, roster, world) {
  const teamOf = (owner) => roster.find((entry) => entry.seat === owner)?.team;
  const { x } = world.players.find(({ owner }) => owner === seat);
  const own = ({ owner }) => owner === seat;
  return plain({
    ...world,
    things: world.things.map((thing) => ({
      ...thing,
      ...(!own(thing) && { mine: undefined, diary: undefined }),
      ...(teamOf(thing.owner) !== teamOf(seat) && { plan: { open: thing.plan.open } }),
    })),
    drifters: world.drifters
      .filter((drifter) => own(drifter) || Math.abs(drifter.x - x) < SIGHT)
      .map((drifter) => (own(drifter) ? drifter : { ...drifter, fuel: undefined })),
    notes: world.notes.filter(own),
  });
}

test("the hand-written client imports nothing from the engine", () => {
  const sources = ["client", "snapshots", "values"].map((part) =>
    readFileSync(new URL(`protocol-${part}.ts`, import.meta.url), "utf8"),
  );
  const imports = [...sources.join().matchAll(/from "(.+)"/g)].map(([, name]) => name);
  expect(new Set(imports)).toEqual(new Set(["node:crypto", "./protocol-snapshots.ts", "./protocol-values.ts"]));
});

test("every field type decodes to the server's value, through hidden fields, interest and skipped snapshots", async () => {
  const sim = new Simulator(rules, { seed: 1 });
  for (let others = 0; others < 2; others++) await sim.join();
  const { seat, client, link, worlds } = await seatByHand(sim);
  const truths = new Map();
  await record(sim, 4000, truths);
  link.stall(2500, "up");
  await record(sim, 6000, truths);

  const ticks = [...truths.keys()].filter((tick) => worlds.has(tick));
  expect(ticks.length).toBeGreaterThan(200);
  expect(ticks.length).toBeLessThan(truths.size - 20);
  for (const tick of ticks) expect(worlds.get(tick)).toEqual(seenBy(seat, client.notice.roster, truths.get(tick)));
  expect(client.met).toEqual(
    new Set([
      "again",
      "despawned",
      "every row dirty",
      "extrapolated",
      "extrapolated angle",
      "hidden",
      "no row dirty",
      "residual of an absent cell",
      "some rows dirty",
      "uneven ticks",
    ]),
  );
});

test("the page's rounding is the server's, where other roundings differ", () => {
  const column = game.layout.tables[1].columns[0].type;
  for (const [change, ratio] of [
    [49, 1 / 98],
    [-1, 1 / 2],
    [1, 1 / 2],
    [-3, 1 / 2],
  ])
    expect(predict(column, 100, 100 - change, ratio)).toBe(extrapolate(column, 100, 100 - change, ratio));
});

test("it reads a spectator's messages as the real client does", async () => {
  const sim = new Simulator(rules, { seed: 2 });
  await sim.join();
  sim.openMatch = offering();
  const { match, link } = await sim.watch();
  const client = new ProtocolClient(schemaByHand);
  link.cut();
  link.tap((bytes) => client.receive(bytes));
  await sim.run(3000);
  expect(client.last.tick).toBe(match.tick);
  expect(client.world).toEqual(plain(match.confirmed));
  expect(client.notice.roster).toEqual(match.roster);
});

test("events come once with their ticks, across a stall and a reconnection", async () => {
  const sim = new Simulator(rules, {});
  // With nobody else connected, the match would not tick while the link is down.
  await sim.join();
  const { client, link, connect } = await seatByHand(sim);
  link.stall(2500, "up");
  await sim.run(4000);
  link.cut();
  await sim.run(2000);
  await connect();

  const first = client.events[0].tick;
  const ticks = Array.from(
    { length: Math.floor((client.last.tick - first) / 10) + 1 },
    (_, index) => first + 10 * index,
  );
  expect(ticks.length).toBeGreaterThan(18);
  expect(client.events).toEqual(ticks.map((tick) => ({ name: "beat", tick, origin: 0, payload: { tick } })));
});

test("an input that is stamped by the page's timing rule applies at its own tick", async () => {
  const sim = new Simulator(rules, {});
  const { seat, client, send, sentMs, worlds } = await seatByHand(sim);
  await sim.run(2000);
  const samples = client.reports.slice(-5).map(({ tick, ageMs, serial }) => tick - (ageMs + sentMs[serial]) / TICK_MS);
  const tick = Math.floor(samples.sort((a, b) => a - b)[2] + sim.now / TICK_MS + 1);
  send([{ tick, held: { move: { x: -0.5, y: 0 }, aim: 3 }, presses: ["fire"] }], tick);
  await sim.run(300);

  const aim = by.angle.show(by.angle.code(3));
  expect(worlds.get(tick - 1).players).toMatchObject([{ x: 500, shots: 0 }]);
  expect(worlds.get(tick).players).toMatchObject([{ x: 495, shots: 1, jumps: 0, aim }]);
  expect(worlds.get(tick + 2).players).toMatchObject([{ x: 485, shots: 1 }]);
  expect(client.pressesDone).toBe(1);
  expect(client.births).toEqual([{ table: 5, id: client.world.bullets[0].id, inputTick: tick }]);
  expect(client.events).toContainEqual({ name: "fired", tick, origin: 1, payload: { seat } });
});

test("a client that does not predict may stamp inputs with the last snapshot's tick", async () => {
  const sim = new Simulator(rules, {});
  const { client, send } = await seatByHand(sim);
  const { tick } = client.last;
  send([{ tick, held: STILL, presses: ["jump"] }]);
  send([{ tick, held: { ...STILL, move: { x: 1, y: 0 } }, presses: ["jump", "fire"] }]);
  await sim.run(5000);
  expect(client.world.players).toMatchObject([{ x: 1000, shots: 1, jumps: 2 }]);
});

test("commands are answered by number, and one that is sent again runs once", async () => {
  const sim = new Simulator(rules, { seed: 3 });
  const { client, link, send, connect } = await seatByHand(sim);
  await sim.run(3000);
  const payload = Object.fromEntries(Object.keys(schemaByHand.fields).map((key) => [key, client.world[key]]));
  client.command("echo", payload);
  send();
  await sim.run(RTT_MS - 10);
  link.cut();
  const refused = client.command("fail", {});
  const last = client.command("room", { action: "lock", value: 1 });
  await connect();
  send();
  await sim.run(2000);

  expect(client.events.filter(({ name }) => name === "echoed")).toMatchObject([{ payload }]);
  expect(client.refusals).toEqual([[refused, "refused", "Not today."]]);
  expect(client.notice).toMatchObject({ answered: last, locked: true });
});

test("a sealed command is committed and revealed", async () => {
  const sim = new Simulator(
    defineRules(game, { ...rules.hooks, start: (_world, ctx) => ctx.collect("bid", { seconds: 20 }) }),
    {},
  );
  const { seat, client, send } = await seatByHand(sim);
  const [{ round }] = client.notice.rounds;
  const [salt, payload] = ["pepper", { amount: 2.5, on: { suit: "spades" } }];
  const hash = sealOf({ id: client.notice.welcome.id, round, seat, salt }, bidByHand, payload);
  client.command("bid", { round, text: hash, payload: null });
  send();
  await sim.run(1500);
  expect(client.notice.rounds).toMatchObject([{ revealing: true, commits: [[seat, hash]], reveals: [] }]);

  client.command("bid", { round, text: salt, payload });
  send();
  await sim.run(1500);
  expect(client.notice.finishedRounds).toMatchObject([{ round, reveals: [[seat, salt, [5, [2]]]] }]);
  expect(client.events.find(({ name }) => name === "sold").payload).toEqual({ amount: 2.5 });
});

test("a client that returns no receipts is starved, and then closed", async () => {
  const sim = new Simulator(rules, {});
  const player = await seatByHand(sim);
  const heartbeats = new ProtocolClient(schemaByHand);
  player.returnsReceipts = false;
  const { tick } = player.client.last;
  for (let count = 0; count < 70; count++) {
    player.socket.send(heartbeats.packet(player.client.last.tick));
    await sim.run(250);
  }
  expect(player.client.last.tick - tick).toBeLessThan(60);
  expect(player.closeCode).toBe(4101);
});

test("a turn-based match is played, survives a restart and is left", async () => {
  const counter = defineGame({
    name: "counter",
    mode: "turns",
    seats: { min: 1, max: 2 },
    state: { n: t.int(0, 99) },
    commands: { add: { n: t.int(1, 9) } },
  });
  const sim = new Simulator(defineRules(counter, { commands: { add: (world, { n }) => void (world.n += n) } }), {});
  const schema = {
    game: "counter",
    version: 1,
    fingerprint: counter.fingerprint,
    fields: { n: by.int(0, 99) },
    tables: {},
    commands: { add: by.object({ n: by.int(1, 9) }) },
  };
  const player = await seatByHand(sim, { schema });
  const add = async (n) => {
    player.client.command("add", { n });
    player.send();
    await sim.run(500);
  };
  await add(4);
  await sim.restart();
  await player.connect();
  await add(9);
  expect(player.client.world).toEqual({ n: 13 });
  expect(player.client.notice).toMatchObject({ phase: "playing", ticking: false, answered: 2 });

  player.socket.send(Uint8Array.of(3));
  await sim.run(500);
  expect(player.closeCode).toBe(4000);
});

test("a hello with another fingerprint is told to update", async () => {
  const { closeCode } = await seatByHand(new Simulator(rules, {}), { hello: { fingerprint: game.fingerprint + 1 } });
  expect(closeCode).toBe(4005);
});

test("a client that asks for edits and pieces reads them as the page says", async () => {
  const state = { story: t.string(90_000), trail: t.list(t.int(0, 999), 300) };
  const scroll = defineGame({ name: "scroll", seats: { min: 1, max: 1 }, state });
  const sim = new Simulator(
    defineRules(scroll, {
      setup: (world) => void (world.story = "Zoë 🙂 名前. ".repeat(2500)),
      step(world, ctx) {
        world.story = `${world.story.replace("🙂", "🙃")}${ctx.tick}`;
        world.trail = [...world.trail, ...Array.from({ length: 20 }, () => ctx.random.int(0, 999))].slice(-300);
      },
    }),
    {},
  );
  const fields = { story: { ...by.string, max: 90_000 }, trail: by.list(by.int(0, 999)) };
  const schema = { game: "scroll", version: 1, fingerprint: scroll.fingerprint, fields, tables: {}, commands: {} };
  const { link, worlds, closeCode } = await seatByHand(sim, { schema, hello: { capabilities: ["edits", "pieces"] } });
  const [truths, sizes] = [new Map(), []];
  link.tap(({ length }) => sizes.push(length));
  await record(sim, 1000, truths);
  await sim.run(RTT_MS);
  for (const [tick, world] of truths) expect(worlds.get(tick)).toEqual(world);
  expect([closeCode, link.bytesDown > 40_000, Math.max(...sizes) < 80]).toEqual([null, true, true]);
});
