// How a client finds that its link is dead, slow or unreadable, and what it does then.
import { t } from "edgetick";
import { simulate } from "edgetick/testing";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { openMatch } from "../../client/api/open-match.ts";
import { onResume } from "../../client/connection/page-resume.ts";
import { MAX_READ_ERRORS } from "../../client/connection/reconnect-policy.ts";
import { serveDevtools } from "../../client/devtools/index.ts";
import { controlsOf } from "../../client/devtools/tune.ts";
import { sessionOf } from "../../client/session/internals.ts";
import { tagRules } from "../support/tag.ts";
import { PLACES } from "../support/threaded.ts";

const RTT_MS = 100;
const turns = () =>
  tagRules(
    {
      mode: "turns",
      input: undefined,
      control: undefined,
      move: undefined,
      state: { said: t.list(t.string(80), 99) },
    },
    { join() {} },
  );
const MODES = [
  ["turns", turns],
  ["realtime", tagRules],
  ["lockstep", () => tagRules({ mode: "lockstep" })],
];
/** A header that promises a notice, and then ends. */
const GARBAGE = Uint8Array.of(0xff);

const resume = (page) => page.onResume.forEach((callback) => callback());

function statusesOf(match) {
  const statuses = [];
  match.onStatus((status) => statuses.push(status));
  return statuses;
}

/** The socket passes nothing more, and never closes. Returns the way to deliver what it had already buffered. */
function killSilently({ match }) {
  const { socket, listener } = sessionOf(match).link.state;
  const deliver = listener.message;
  const lost = [];
  socket.send = socket.close = () => {};
  listener.close = () => {};
  listener.message = (data) => lost.push(data);
  return () => deliver(lost[0]);
}

/** Passes each message of each later socket through `change`, with its place on that socket. Counts the sockets. */
function tamper(environment, change) {
  const connect = environment.connect.bind(environment);
  const sockets = { count: 0 };
  environment.connect = (listener) => {
    let place = 0;
    sockets.count++;
    const message = (data) => listener.message(typeof data === "string" ? data : change(data, place++, listener));
    return connect({ ...listener, message });
  };
  return sockets;
}

describe.each(PLACES)("%s", (_place, start) => {
  describe.each(MODES)("in %s mode", (_mode, rules) => {
    test("a page that resumes with a dead socket is current after one lost ping and one reconnection", async () => {
      const { sim, match, other, player, page } = await start(rules());
      killSilently(player);
      await sim.until(other.match.command("say", { text: "your turn" }));
      resume(page);
      await sim.run(3.5 * RTT_MS + 150 + 80);
      expect([match.status, match.confirmed.said]).toEqual(["playing", ["your turn"]]);
    });

    test("what arrived before the socket died does not pass for an answer", async () => {
      const { sim, match, other, player, page } = await start(rules());
      const deliverBuffered = killSilently(player);
      for (const text of ["one", "two"]) await sim.until(other.match.command("say", { text }));
      resume(page);
      await sim.run(10);
      deliverBuffered();
      await sim.run(600);
      expect(match.confirmed.said).toEqual(["one", "two"]);
    });

    test("a page that resumes with a live socket keeps it, however many events come", async () => {
      const { sim, match, page } = await start(rules(), { rttMs: RTT_MS, jitterMs: 40 });
      const statuses = statusesOf(match);
      for (let count = 0; count < 1000; count++) resume(page);
      await sim.run(8000);
      expect(statuses).toEqual([]);
    });

    test("the round trip rises through an outage, and is right again after it", async () => {
      const { sim, match, player } = await start(rules());
      expect(match.stats.rttMs).toBeCloseTo(RTT_MS, -1);
      player.link.cut(3000);
      await sim.run(2500);
      expect(match.stats.rttMs).toBeGreaterThan(2200);
      await sim.run(2500);
      expect(match.stats.rttMs).toBeCloseTo(RTT_MS, -1);
    });

    test.each(["up", "down"])("the round trip rises through a stall on the way %s", async (direction) => {
      const { sim, match, player } = await start(rules());
      player.link.stall(3000, direction);
      void match.command("say", { text: "hi" });
      await sim.run(2500);
      expect(match.stats.rttMs).toBeGreaterThan(1600);
    });

    test.each([0, 1])("a message %i of each socket that cannot be read closes the match", async (badPlace) => {
      const { sim, match, other, player } = await start(rules());
      const { environment } = sessionOf(player.match);
      const reported = [];
      environment.reportError = (error) => reported.push(error);
      const sockets = tamper(environment, (data, place) => (place === badPlace ? GARBAGE : data));
      player.link.cut();
      for (let count = 0; count < 20; count++) {
        await sim.until(other.match.command("say", { text: "hi" }));
        await sim.run(700);
      }
      expect([match.status, match.error.code, sockets.count]).toEqual(["closed", "bad_message", MAX_READ_ERRORS]);
      expect(match.error.message).toContain(reported.at(-1).message);
      expect(player.match.error.cause).toBe(reported.at(-1));
    });
  });

  test("coming back online cuts a long back-off short", async () => {
    const { sim, match, player, page } = await start(turns());
    player.link.cut(60_000);
    await sim.run(60_000);
    resume(page);
    await sim.run(2 * RTT_MS + 20);
    expect(match.status).toBe("playing");
  });

  test("a socket that died while it was opening is replaced too", async () => {
    const { sim, match, player, page } = await start(turns());
    const { environment } = sessionOf(player.match);
    vi.spyOn(environment, "connect").mockReturnValueOnce({ send() {}, close() {} });
    player.link.cut();
    await sim.run(500);
    resume(page);
    await sim.run(1700);
    expect(match.status).toBe("playing");
  });

  test("a match that was left no longer listens to the page", async () => {
    const { match, page } = await start(turns());
    expect(page.onResume.size).toBe(1);
    match.leave();
    expect(page.onResume.size).toBe(0);
  });

  test("pings measure an idle match, and the dev tools can ask for one", async () => {
    const { sim, match, player } = await start(turns());
    player.link.rttMs = 400;
    await sim.run(16_000);
    expect(match.stats.rttMs).toBeCloseTo(400);
    player.link.rttMs = 60;
    serveDevtools();
    await sim.until(controlsOf(match).tune("ping"));
    await sim.run(300);
    expect(match.stats.rttMs).toBeCloseTo(60);
  });

  test.each([30, 1])("at %i snapshots a second, a healthy link never shows a spike", async (sendRate) => {
    const { sim, match } = await start(tagRules({ sendRate }), { rttMs: 20 });
    for (let sample = 0; sample < 200; sample++) {
      await sim.run(37);
      expect(match.stats.rttMs).toBeLessThan(25);
    }
  });

  test("errors that are far apart never close the match", async () => {
    const { sim, match, player } = await start(tagRules());
    const { environment, link } = sessionOf(player.match);
    environment.reportError = vi.fn();
    for (let count = 0; count <= MAX_READ_ERRORS; count++) {
      link.state.listener.message(GARBAGE);
      await sim.run(11_000);
    }
    expect(environment.reportError).toHaveBeenCalledTimes(MAX_READ_ERRORS + 1);
    expect(match.status).toBe("playing");
  });
});

test.each(MODES)(
  "in %s mode, a join fails if no welcome can be read, and succeeds if a later one can",
  async (_, rules) => {
    function join(badWelcomes) {
      const sim = simulate(rules());
      sim.openMatch = (definition, pass, environment, services) => {
        // The header is whole, and the body is cut short.
        const sockets = tamper(environment, (data) => (sockets.count > badWelcomes ? data : data.subarray(0, -1)));
        return openMatch(definition, pass, { ...environment, reportError() {} }, services);
      };
      return sim.join();
    }
    await expect(join(Infinity)).rejects.toMatchObject({ code: "bad_message", cause: expect.any(Error) });
    const { match } = await join(2);
    expect([match.status, match.confirmed.said]).toEqual(["playing", []]);
  },
);

test("sockets that close just after their welcome are retried more and more slowly", async () => {
  const sim = simulate(tagRules());
  const { match, link } = await sim.join({ rttMs: 40 });
  const sockets = tamper(sessionOf(match).environment, (data) => (sim.clock.at(sim.now, () => link.cut()), data));
  link.cut();
  await sim.run(60_000);
  const inFirstMinute = sockets.count;
  await sim.run(60_000);
  expect(inFirstMinute).toBeLessThan(50);
  // By then the pauses are from 2.5 to 5 s.
  expect(sockets.count - inFirstMinute).toBeLessThanOrEqual(24);
});

test("being shown, unfrozen or back online counts as resuming, and being hidden does not", () => {
  const [window, document] = [new EventTarget(), Object.assign(new EventTarget(), { hidden: true })];
  vi.stubGlobal("document", document);
  for (const name of ["addEventListener", "removeEventListener"]) vi.stubGlobal(name, window[name].bind(window));
  onTestFinished(() => void vi.unstubAllGlobals());
  const callback = vi.fn();
  const stop = onResume(callback);
  const callsAfter = (target, type) => (target.dispatchEvent(new Event(type)), callback.mock.calls.length);
  expect(callsAfter(document, "visibilitychange")).toBe(0);
  expect([callsAfter(window, "online"), callsAfter(window, "pageshow"), callsAfter(document, "resume")]).toEqual([
    1, 2, 3,
  ]);
  document.hidden = false;
  expect(callsAfter(document, "visibilitychange")).toBe(4);
  stop();
  expect([callsAfter(window, "online"), callsAfter(document, "resume")]).toEqual([4, 4]);
});
