// A mesh from end to end, with its anchor.
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { decodeDatagram, encodeDatagram } from "../../../client/peer/mesh/mesh-codec.ts";
import { MeshMember } from "../../../client/peer/mesh/mesh-member.ts";
import { NO_MOVE, encodePart } from "../../../client/peer/mesh/part-codec.ts";
import { sessionOf } from "../../../client/session/internals.ts";
import { BitReader } from "../../../src/core/codec/bits.ts";
import { Stream } from "../../../src/core/math/random.ts";
import { encodeCheckpointPieces } from "../../../src/core/protocol/peer/anchor-messages.ts";
import { readRecord } from "../../../src/core/protocol/record-codec.ts";
import { Simulation } from "../../../src/core/simulation/simulation.ts";
import { decodeDispatch, encodeDispatch } from "../../../src/match/carry/dispatch.ts";
import { chooseLog } from "../../../src/match/mesh/choose-log.ts";
import { offerOf } from "../../../src/match/mesh/offer.ts";
import { expectReplayVerifies, watchSnapshots, watchedSim } from "../support.ts";
import { brawl, playerOf } from "./games.ts";
import { altered } from "./table.ts";

const FAR_EDGE = { rttMs: 300, peerRttMs: 20 };
const kindsOf = (players) => players.map(({ match }) => match.topology.kind);
const nodeOf = ({ match }) => sessionOf(match).link.node;

async function meshMatch(count, { rules = brawl(), link = FAR_EDGE as object, seed = 1 } = {}) {
  const sim = watchedSim(rules, { seed });
  const players = await Promise.all(Array.from({ length: count }, () => sim.join(link)));
  players.sort((a, b) => a.match.seat - b.match.seat);
  await expectMesh(sim, players);
  return { sim, players };
}

async function expectMesh(sim, players, withinMs = 12_000) {
  const isMesh = () => sim.object.isCarried && kindsOf(players).every((kind) => kind === "mesh");
  for (const endMs = sim.now + withinMs; !isMesh() && sim.now < endMs;) await sim.run(250);
  await sim.run(300);
  expect(kindsOf(players)).toEqual(players.map(() => "mesh"));
}

describe("play", () => {
  test.each([
    [30, {}, 0],
    [20, {}, 0.05],
    [30, { rollback: true }, 0.05],
    [30, { strictMs: 200 }, 0.05],
  ])(
    "at %i Hz with %j and a loss of %d, a press is confirmed elsewhere within 150 ms",
    async (tickRate, lockstep, loss) => {
      const { sim, players } = await meshMatch(3, {
        rules: brawl({ tickRate, lockstep }),
        link: { ...FAR_EDGE, loss },
      });
      let frozenFrames = 0;
      for (let shots = 1; shots <= 20; shots++) {
        players[0].match.press("fire");
        for (let frame = 0; frame < 10; frame++) {
          await sim.run(15);
          players[1].match.view();
          if (players[1].match.stats.starved) frozenFrames++;
        }
        expect(playerOf(players[1].match.confirmed, 0).shots).toBe(shots);
        await sim.run(shots);
      }
      expect(frozenFrames).toBeLessThanOrEqual(loss ? 2 : 0);
      expectReplayVerifies(sim);
    },
  );

  test("the anchor runs each checkpoint's records itself, and every page then forgets them", async () => {
    const { sim, players } = await meshMatch(3);
    const { term } = sim.object;
    await sim.until(players[2].match.command("say", { text: "kept" }));
    await sim.run(16_000);
    expect(playerOf(sim.object.simulation.live.expose().objects, 2).said).toBe(1);
    for (const one of players) expect(nodeOf(one).role.checkpoint().records.length).toBeLessThan(120);
    expect([sim.object.term, sim.log]).toEqual([term, []]);
    expectReplayVerifies(sim);
  });

  test("a lone player's answered command survives the loss of their page", async () => {
    const { sim, players } = await meshMatch(1, { rules: brawl({ min: 1 }) });
    await sim.until(players[0].match.command("say", { text: "kept" }));
    players[0].crash();
    const again = await players[0].rejoin();
    expect(playerOf(again.match.confirmed, 0).said).toBe(1);
  });

  test("the end, with the ticks and events before it, reaches everyone and the report", async () => {
    const hooks = { finish: (world) => void (world.rounds = 7) };
    const { sim, players } = await meshMatch(3, { rules: brawl({ hooks }) });
    let shots = 0;
    players[2].match.on("shot", () => shots++);
    players[1].match.press("fire");
    await sim.run(40);
    await sim.until(players[1].match.command("finish"));
    await sim.run(500);
    for (const { match } of players) expect(match).toMatchObject({ status: "ended", confirmed: { rounds: 7 } });
    expect([shots, sim.log]).toEqual([1, []]);
    expect(sim.neighbours.reports).toMatchObject([{ outcome: "finished", trusted: false }]);
    expectReplayVerifies(sim);
  });

  test("a rule that throws ends the match as an error, on the edge", async () => {
    const step = (world) => {
      if (playerOf(world, 0)?.said) throw new Error("Broken.");
    };
    const { sim, players } = await meshMatch(2, { rules: brawl({ hooks: { step } }) });
    players[0].match.command("say", { text: "" }).catch(() => {});
    await sim.run(3000);
    expect(players[1].match.result).toMatchObject({ outcome: "error", reason: expect.stringContaining("Broken.") });
  });

  test("a flood of large commands is never more than the anchor can be sent", async () => {
    const { sim, players } = await meshMatch(3);
    const text = "x".repeat(30_000);
    await sim.until(
      Promise.all(players.flatMap(({ match }) => Array.from({ length: 12 }, () => match.command("say", { text })))),
    );
    await sim.run(1000);
    for (const { match } of players) expect([...match.confirmed.players].map(({ said }) => said)).toEqual([12, 12, 12]);
    expect(sim.log).toEqual([]);
  });
});

describe("the room", () => {
  test("a newcomer and a spectator join, no tick is taken back, and each event fires once", async () => {
    const { sim, players } = await meshMatch(2);
    const watched = watchSnapshots(sim, players[1]);
    let events = 0;
    players[1].match.on("shot", () => events++);
    const stop = players[0].match.onSnapshot(() => players[0].match.tick % 2 || players[0].match.press("fire"));
    const all = [...players, await sim.join(FAR_EDGE), await sim.watch(FAR_EDGE)];
    await expectMesh(sim, all);
    stop();
    await sim.run(500);
    expect([watched.longestGapMs < 800, watched.wentBack]).toEqual([true, false]);
    expect(events).toBeGreaterThan(10);
    for (const { match } of all) expect(playerOf(match.confirmed, 0).shots).toBe(events);
    const { term } = sim.object;
    all[3].match.leave();
    await sim.run(3000);
    expect([sim.object.term, sim.log]).toEqual([term, []]);
    expectReplayVerifies(sim);
  });

  test("a leaver's last command runs, and rules that read the host replay alike", async () => {
    const step = (world, ctx) => void (world.hands += (ctx.host ?? 5) + 1);
    const leave = (world, ctx) => void (world.rounds = playerOf(world, ctx.seat).said);
    const { sim, players } = await meshMatch(3, { rules: brawl({ hooks: { step, leave } }) });
    const [ada, ...others] = players;
    const watched = watchSnapshots(sim, others[0]);
    ada.match.command("say", { text: "bye" }).catch(() => {});
    ada.match.leave();
    await sim.run(1000);
    await expectMesh(sim, others, 3000);
    expect(others[0].match).toMatchObject({ confirmed: { rounds: 1 }, roster: [{ seat: 1, host: true }, { seat: 2 }] });
    expect([watched.longestGapMs < 800, watched.wentBack, sim.log]).toEqual([true, false, []]);
    expectReplayVerifies(sim);
  });

  test("the host's and the rules' kicks, a lock and a ready take effect, and the mesh goes on", async () => {
    const { sim, players } = await meshMatch(4);
    const [ada, bo, cy, di] = players;
    await sim.until(Promise.all([ada.match.setLocked(true), ada.match.kick(3), bo.match.setReady(true)]));
    await expectMesh(sim, [ada, bo, cy], 3000);
    await expect(sim.until(bo.match.kick(0))).rejects.toMatchObject({ code: "forbidden" });
    await expectMesh(sim, [ada, bo, cy], 3000);
    await sim.until(bo.match.command("expel", { seat: 2 }));
    await expectMesh(sim, [ada, bo], 3000);
    expect([cy.match.error, di.match.error]).toMatchObject([{ code: "kicked", message: "Out." }, { code: "kicked" }]);
    expect(ada.match).toMatchObject({ locked: true, roster: [{ seat: 0 }, { seat: 1, ready: true }] });
    expect(sim.log).toEqual([]);
    expectReplayVerifies(sim);
  });

  test("a shared screen's kick takes effect", async () => {
    const { sim, players } = await meshMatch(3);
    const screen = await sim.watch({ ...FAR_EDGE, screen: true });
    await expectMesh(sim, [...players, screen]);
    await sim.until(screen.match.kick(2));
    await expectMesh(sim, [players[0], players[1], screen], 3000);
    expect(players[2].match.error.code).toBe("kicked");
  });

  test("a sealed round, with a bot's move in it, outlasts a move to the edge and back", async () => {
    const bot = (_, ctx) => ctx.collecting.forEach((name) => ctx.command(name, { hand: 2 }));
    const rules = brawl({ hooks: { bot, bots: { fillTo: 3, afterSeconds: 0 } } });
    const { sim, players } = await meshMatch(2, { rules });
    const reveals = [];
    players[1].match.onReveal("play", (reveal) => reveals.push(reveal));
    for (const isMoved of [false, true]) {
      await sim.until(players[0].match.command("deal"));
      void players[0].match.command("play", { hand: 0 });
      if (isMoved) await sim.until(players[0].match.setReady(true));
      await sim.until(players[1].match.command("play", { hand: 1 }));
      await sim.run(1500);
    }
    expect(reveals.map(({ revealed, faults }) => [revealed.length, faults])).toEqual([
      [3, []],
      [3, []],
    ]);
    expectReplayVerifies(sim);
  });
});

describe("faults", () => {
  test.each([0, 1, 2])(
    "when seat %i crashes, its answered command stays, and a bot plays it in a new mesh",
    async (seat) => {
      const rules = brawl({ hooks: { bot: () => ({ move: 1 }) } });
      const { sim, players } = await meshMatch(3, { rules, seed: seat });
      const others = players.filter((_, place) => place !== seat);
      const watched = watchSnapshots(sim, others[0]);
      await sim.until(players[seat].match.command("say", { text: "kept" }));
      players[seat].crash();
      const answer = others[1].match.command("say", { text: "once" });
      await sim.until(answer);
      await expectMesh(sim, others);
      const { x } = playerOf(others[0].match.confirmed, seat);
      await sim.run(500);
      expect(playerOf(others[0].match.confirmed, seat)).toMatchObject({
        said: 1,
        x: expect.toSatisfy((now) => now > x),
      });
      expect(playerOf(others[0].match.confirmed, others[1].match.seat).said).toBe(1);
      expect([watched.longestGapMs < 2000, watched.wentBack, sim.log]).toEqual([true, false, []]);
      expectReplayVerifies(sim);
    },
  );

  test("a page that reloads gets its seat back", async () => {
    const { sim, players } = await meshMatch(2);
    await sim.until(players[1].match.command("say", { text: "a" }));
    players[1].crash();
    const again = await players[1].rejoin();
    await expectMesh(sim, [players[0], again]);
    await sim.until(again.match.command("say", { text: "b" }));
    expect(playerOf(again.match.confirmed, 1).said).toBe(2);
  });

  test("play goes on while the anchor crashes, and a crash in the middle of a recall loses nothing", async () => {
    const { sim, players } = await meshMatch(3);
    const watched = watchSnapshots(sim, players[2]);
    await sim.restart();
    await sim.until(players[2].match.command("say", { text: "kept" }));
    await sim.run(2000);
    expect(watched.longestGapMs).toBeLessThan(100);
    const locked = players[0].match.setLocked(true);
    await sim.run(400);
    await sim.restart();
    await sim.until(locked);
    expect([playerOf(players[0].match.confirmed, 2).said, watched.wentBack]).toEqual([1, false]);
    expectReplayVerifies(sim);
  });

  test("a player who sends different inputs to different players moves the match to the edge for good", async () => {
    const rules = brawl();
    const lie = encodePart(rules.game.layout, [{ ...NO_MOVE, presses: 1 }]);
    const { sim, players } = await meshMatch(3, { rules });
    let lies = false;
    const forge = (bytes) => {
      const { status, runs } = decodeDatagram(bytes, 3);
      return encodeDatagram(
        status,
        runs.map((run) => (run.author === 1 ? { ...run, parts: run.parts.map(() => lie) } : run)),
      );
    };
    const { attach } = MeshMember.prototype;
    const victim = nodeOf(players[0]).route.peers.find(({ seat }) => seat === 2).id;
    vi.spyOn(MeshMember.prototype, "attach").mockImplementation(function (peer, channel) {
      const isLying = () => lies && peer === victim && this.simulation === nodeOf(players[1]).role?.simulation;
      attach.call(
        this,
        peer,
        altered(channel, { sendDatagram: (bytes) => channel.sendDatagram(isLying() ? forge(bytes) : bytes) }),
      );
    });
    onTestFinished(() => void vi.restoreAllMocks());
    await sim.until(players[1].match.setReady(true));
    await expectMesh(sim, players);
    await sim.until(players[2].match.command("say", { text: "kept" }));
    lies = true;
    await sim.run(20_000);
    expect(kindsOf(players)).toEqual(["edge", "edge", "edge"]);
    for (const { match } of players)
      expect([...match.confirmed.players]).toMatchObject([{}, { shots: 0 }, { said: 1 }]);
    expect(sim.log.join("\n")).toMatch(/cannot go on with seat/);
    expectReplayVerifies(sim);
  });

  test("the anchor takes no one player's word for a checkpoint", async () => {
    const { sim, players } = await meshMatch(3);
    const node = nodeOf(players[0]);
    const { role, route } = node;
    await sim.run(1000);
    const { records, ...rest } = role.checkpoint();
    const forged = records.map(([record, hash]) => [{ ...record, inputs: [[1, null, 1, 0]] }, hash]);
    for (const isFinal of [false, true]) {
      const bytes = encodeDispatch({
        term: route.term,
        number: 0,
        isFinal,
        anchorTick: 0,
        checkpoint: { ...rest, records: forged },
      });
      for (const piece of encodeCheckpointPieces(bytes)) sessionOf(players[0].match).link.state.socket.send(piece);
    }
    role.close();
    await sim.run(3000);
    expect(playerOf(players[1].match.confirmed, 1).shots).toBe(0);
    expect([kindsOf(players), sim.log]).toEqual([["edge", "edge", "edge"], [expect.stringContaining("logs differ")]]);
  });
});

describe("settling", () => {
  test("a damaged last checkpoint is refused, or is run without harm", async () => {
    const { sim, players } = await meshMatch(2, { link: {} });
    await expect(sim.until(players[1].match.command("deny"))).rejects.toThrow("No.");
    await sim.until(players[1].match.command("say", { text: "hello" }));
    const { state: _, ...played } = nodeOf(players[0]).role.checkpoint();
    const checkpoint = { ...played, parting: [{ number: 1, index: 0, payload: ["bye"] }] };
    const sound = encodeDispatch({ term: 1, number: 0, isFinal: true, anchorTick: 0, checkpoint });
    const { constants, state } = sim.object.simulation;
    const random = new Stream([3]);
    const outcomes = new Set<string>();
    for (let attempt = 0; attempt < 600; attempt++) {
      const bytes = sound.slice();
      bytes[random.word() % bytes.length]! ^= 1 << (attempt % 8);
      try {
        const { records } = offerOf(sim.rules.game, state, decodeDispatch(sim.rules, bytes).checkpoint);
        const simulation = new Simulation(sim.rules, constants, state);
        for (const record of records) simulation.advance(readRecord(new BitReader(record)));
        outcomes.add("run");
      } catch (error) {
        outcomes.add(error.code ?? error.stack);
      }
    }
    expect(outcomes).toEqual(new Set(["run", "bad_message"]));
  });

  const choose = (...logs: string[]) => {
    const { log, differ } = chooseLog(
      logs.map((text) => ({ text, records: [...text].map((letter) => Uint8Array.of(letter.charCodeAt(0))) })),
      4,
    );
    return [log.text, differ];
  };

  test.each([
    [["ab", "abcd", "abc"], "abcd", false],
    [["abx", "abcd", "abxy"], "abxy", true],
    [["abxyz", "abc", "abc"], "abc", true],
    [["abx", "abcd"], "abcd", true],
    [["", "abc", "abcd"], "abcd", false],
    [["ab", "abc", "abcdefghij"], "abc", true],
  ])("of the logs %j, %j is taken", (logs, text, differ) => {
    expect(choose(...logs)).toEqual([text, differ]);
  });
});
