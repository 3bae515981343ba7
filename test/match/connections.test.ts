import { t } from "edgetick";
import { expect, test } from "vitest";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { MAX_PENDING_COMMANDS } from "../../src/core/protocol/messages.ts";
import { RIGHT, STILL, tagGame, tagRules } from "../support/tag.ts";
import { MINUTE_MS, admit, host, rawSocket } from "./support.ts";

const connectedSeats = ({ match }) => match.roster.filter(({ connected }) => connected).map(({ seat }) => seat);

async function pair(gameChanges = {}, changes = {}) {
  const sim = host(tagRules({ tickRate: 10, ...gameChanges }, changes));
  const [ada, bea] = [await sim.join({ rttMs: 40 }), await sim.join({ rttMs: 40 })];
  await sim.run(500);
  return { sim, ada, bea };
}

test("a reloaded page takes its seat at once, before its old socket has closed, and nobody sees a gap", async () => {
  const { sim, ada, bea } = await pair();
  const rosters = [];
  bea.match.onRoster((roster) => rosters.push(roster));
  ada.link.stall(5000);
  const before = sim.now;
  const { match } = await ada.rejoin();
  expect(sim.now - before).toBeLessThan(200);
  await sim.until(match.command("say", { text: "back" }));
  await sim.run(6000);
  expect([match.seat, match.status, sim.world.said, rosters]).toEqual([0, "playing", ["back"], []]);
});

test("when a seat opens twice, the old page is told so and does not retry", async () => {
  const { sim, ada } = await pair();
  const second = await ada.rejoin();
  await sim.run(200);
  const { bytesUp } = ada.link;
  await sim.run(10_000);
  expect(ada.match).toMatchObject({ status: "closed", error: { code: "replaced" } });
  expect([ada.link.bytesUp, second.match.status]).toEqual([bytesUp, "playing"]);
});

test("a page that was offline when it was replaced cannot take the seat back, or run its commands", async () => {
  const { sim, ada } = await pair();
  ada.link.cut(3000);
  const stale = ada.match.command("say", { text: "stale" }).catch((error) => error.code);
  const second = await ada.rejoin();
  expect(await sim.until(stale)).toBe("replaced");
  expect([second.match.status, sim.world.said]).toEqual(["playing", []]);
});

test("a replaced socket's late messages and late close change nothing", async () => {
  const { sim, ada } = await pair();
  const [{ token }] = admit(sim, "Cy");
  const old = rawSocket(sim).hello(token);
  const current = rawSocket(sim, { reads: true }).hello(token, { stream: "second" });
  sim.object.call((match) => match.receive("3", Uint8Array.of(3), sim.now));
  sim.object.call((match) => match.closed("3", sim.now));
  await sim.run(1000);
  expect([old.closed.code, current.closed, connectedSeats(ada)]).toEqual([CLOSE_CODES.replaced, null, [0, 1, 2]]);
});

test("both ends notice a link that dies with no close, and its player stops moving", async () => {
  const { sim, ada, bea } = await pair();
  ada.match.setInput(RIGHT);
  await sim.run(500);
  ada.link.stall(15_000);
  await sim.run(1300);
  const { x } = sim.world.players.of(0);
  await sim.run(10_000);
  expect([ada.match.status, connectedSeats(bea), sim.world.players.of(0).x]).toEqual(["reconnecting", [1], x]);
  await sim.run(8000);
  expect([ada.match.status, connectedSeats(bea)]).toEqual(["playing", [0, 1]]);
});

test("a dead link in a waiting room is noticed, and a quiet live one is not dropped", async () => {
  const { sim, ada, bea } = await pair({ start: "host" });
  const statuses = [];
  ada.match.onStatus((status) => statuses.push(status));
  bea.link.stall(20 * MINUTE_MS);
  await sim.run(100_000);
  expect(connectedSeats(ada)).toEqual([0]);
  await sim.run(11 * MINUTE_MS);
  expect([statuses, ada.match.roster.length]).toEqual([[], 1]);
});

test("a drop is not a leave: the seat is kept for the grace period, and then freed", async () => {
  const left = [];
  const { sim, ada } = await pair({}, { graceSeconds: 5, leave: (_world, ctx) => void left.push(ctx.seat) });
  ada.link.cut(3500);
  await sim.run(6000);
  expect([ada.match.status, left]).toEqual(["playing", []]);
  ada.link.cut(6000);
  await sim.run(8000);
  expect([ada.match.error.code, left, sim.world.players.size]).toEqual(["bad_token", [0], 1]);
});

test("a public id or a wrong token is refused, and the real player's seat and grace are untouched", async () => {
  const { sim, ada, bea } = await pair({}, { graceSeconds: 5 });
  const { token } = sim.object.match.inside.room.seats[0];
  const guesses = ["0", "Player 1", "Player 2", "SIM001", "", "__proto__", token.slice(0, -1), `${token} `];
  ada.link.cut(Infinity);
  await sim.run(4000);
  for (const guess of guesses) expect(rawSocket(sim).hello(guess).closed.code).toBe(CLOSE_CODES.bad_token);
  await sim.run(800);
  expect([bea.match.status, bea.match.roster.length, connectedSeats(bea)]).toEqual(["playing", 2, [1]]);
  await sim.run(500);
  expect(bea.match.roster).toHaveLength(1);
});

test("a bot's token opens nothing", async () => {
  const { sim } = await pair({}, { bot: () => undefined, bots: { fillTo: 3, afterSeconds: 0 } });
  const { token } = sim.object.match.inside.room.seats.find(({ player }) => player === null);
  expect(rawSocket(sim).hello(token).closed.code).toBe(CLOSE_CODES.bad_token);
});

test("another schema, version or protocol gets a final, clear error at the handshake", async () => {
  const { sim } = await pair();
  for (const changes of [{ version: 2 }, { events: { other: { at: t.angle() } } }]) {
    const joining = sim.join({ definition: tagGame({ tickRate: 10, ...changes }) });
    await expect(joining).rejects.toMatchObject({ code: "update_needed", message: expect.stringContaining("Reload") });
  }
  expect(rawSocket(sim).hello(null, { protocol: 99 }).closed.code).toBe(CLOSE_CODES.update_needed);
});

test("commands issued offline wait in a bounded queue and run once in order; stale movement is dropped", async () => {
  const { sim, ada } = await pair();
  ada.link.cut(3000);
  ada.match.setInput(RIGHT);
  ada.match.press("fire");
  const texts = Array.from({ length: MAX_PENDING_COMMANDS }, (_, number) => String(number));
  const answers = Promise.all(texts.map((text) => ada.match.command("say", { text })));
  await expect(ada.match.command("say", { text: "more" })).rejects.toMatchObject({ code: "queue_full" });
  await sim.run(2000);
  ada.match.setInput(STILL);
  await sim.until(answers);
  expect([sim.world.said, sim.world.shots, sim.world.players.of(0).x]).toEqual([texts, 0, 100]);
});

test("a command issued just before leaving still runs, and then the seat is freed", async () => {
  const { sim, ada, bea } = await pair();
  ada.match.command("say", { text: "bye" }).catch(() => {});
  ada.match.leave();
  await sim.run(400);
  expect([bea.match.confirmed.said, bea.match.roster.length]).toEqual([["bye"], 1]);
});

test("events that a cut swallowed arrive after the reconnection, each once", async () => {
  const { sim, ada, bea } = await pair();
  const heard = [];
  ada.match.on("heard", ({ text }) => heard.push(text));
  await sim.until(bea.match.command("say", { text: "before" }));
  ada.link.stall(2500, "down");
  await sim.until(bea.match.command("say", { text: "in flight" }));
  ada.link.cut(2000);
  await sim.until(bea.match.command("say", { text: "offline" }));
  await sim.run(5000);
  expect(heard).toEqual(["before", "in flight", "offline"]);
});

test("a client that stops reading is sent nothing more and then closed, and the others notice nothing", async () => {
  const { sim, ada } = await pair();
  const deaf = rawSocket(sim).hello(admit(sim, "Deaf")[0].token);
  async function talk(seconds) {
    for (let second = 0; second < seconds; second++) {
      deaf.send(deaf.packet());
      await sim.run(1000);
    }
  }
  ada.match.setInput(RIGHT);
  await talk(3);
  const [{ bytesDown }, { snapshots }] = [deaf, ada.match.stats];
  await talk(15);
  expect(bytesDown).toBeGreaterThan(0);
  expect([deaf.bytesDown, deaf.closed.code]).toEqual([bytesDown, CLOSE_CODES.too_slow]);
  expect(ada.match.stats.snapshots - snapshots).toBe(150);
});

test("a socket that never says hello is closed, and a crowd of them keeps nobody out", async () => {
  const { sim, ada } = await pair();
  const crowd = Array.from({ length: 600 }, () => rawSocket(sim));
  expect(crowd.filter(({ closed }) => !closed)).toHaveLength(512);
  expect((await ada.rejoin()).match.status).toBe("playing");
  await sim.run(10_200);
  expect(crowd.every(({ closed, bytesDown }) => closed.code === CLOSE_CODES.silent && bytesDown === 0)).toBe(true);
});

test("a hello with an empty stream takes its seat like any other", async () => {
  const { sim, ada } = await pair();
  rawSocket(sim, { reads: true }).hello(admit(sim, "Cy")[0].token, { stream: "" });
  await sim.run(500);
  expect(connectedSeats(ada)).toEqual([0, 1, 2]);
});
