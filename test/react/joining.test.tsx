// useJoin against real workerd, where a join has stages: a token, a request, a socket and a first snapshot.
import { type Client, type Match, createClient } from "edgetick/client";
import { useJoin } from "edgetick/react";
import { act } from "react";
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from "vitest";
import { type Cards, game } from "../../examples/cards/game.ts";
import { type ExampleServer, startExampleServer } from "../support/example-server.ts";
import { render } from "./render.tsx";

let server: ExampleServer;
beforeAll(async () => void (server = await startExampleServer()));
afterAll(() => server.close());

const newClient = (name: string) => createClient(server.url, { name, identity: "client" });
const eventually = (check: () => void) => vi.waitFor(check, { timeout: 20_000, interval: 10 });

async function host() {
  const match = await newClient("Host").create(game);
  onTestFinished(() => match.leave());
  return { code: match.code, present: () => match.roster.map(({ name, connected }) => [name, connected]) };
}

/** Mounts a component that joins. `settled` waits for its latest join, whatever came of it. */
async function mount(join: (signal: AbortSignal) => Promise<Match<Cards>>, options = {}) {
  const joins: Promise<unknown>[] = [];
  const state = { match: null as Match<Cards> | null };
  function Page() {
    const { match, error } = useJoin(
      (signal) => {
        const joining = join(signal);
        joins.push(joining);
        return joining;
      },
      [],
      options,
    );
    state.match = match;
    return match ? `seat ${match.seat}` : (error?.message ?? "joining");
  }
  const page = await render(<Page />);
  const settled = () => act(() => Promise.allSettled(joins));
  return { ...page, state, settled, again: () => page.show(<Page />) };
}

/** Holds the join at one stage, and resolves when it has got there. */
function holdAt(stage: string) {
  const [realFetch, RealSocket] = [fetch, WebSocket];
  let arrive!: () => void;
  let release!: () => void;
  const reached = new Promise<void>((resolve) => (arrive = resolve));
  const released = new Promise<void>((resolve) => (release = resolve));
  const pause = (at: string) => (at === stage ? (arrive(), released) : undefined);
  vi.stubGlobal("fetch", async (url: string, init: RequestInit) => {
    await pause(url.endsWith("/guests") ? "token" : "request");
    const response = await realFetch(url, init);
    if (url.endsWith("/join")) await pause("answer");
    return response;
  });
  vi.stubGlobal(
    "WebSocket",
    class extends RealSocket {
      #sent = 0;
      override send(data: Parameters<WebSocket["send"]>[0]) {
        const held = this.#sent++ === 0 ? pause("hello") : undefined;
        if (held) void held.then(() => super.send(data));
        else super.send(data);
      }
    },
  );
  onTestFinished(() => void Object.assign(globalThis, { fetch: realFetch, WebSocket: RealSocket }));
  return { reached, release };
}

const joinWith = (client: Client, code: string) => (signal: AbortSignal) => client.join(game, code, { signal });
const STAGES = ["token", "request", "answer", "hello"];

test("mount, unmount and mount again gives one seat, which works", async () => {
  const { code, present } = await host();
  const page = await mount(joinWith(newClient("Ada"), code));
  await page.settled();
  await page.show(null);
  await page.again();
  await page.settled();
  expect(page.text()).toBe("seat 1");
  await page.state.match!.setReady(true);
  await eventually(() =>
    expect(present()).toEqual([
      ["Host", true],
      ["Ada", true],
    ]),
  );
});

test("with keepSeat, unmounting disconnects and the seat stays", async () => {
  const { code } = await host();
  const page = await mount(joinWith(newClient("Ada"), code), { keepSeat: true });
  await page.settled();
  const { match } = page.state;
  await page.show(null);
  const next = await newClient("Bob").join(game, code);
  expect([match!.status, next.seat]).toEqual(["closed", 2]);
  next.leave();
});

test.each(STAGES)("unmounting while the %s is on its way leaves no seat taken", async (stage) => {
  const [{ code }, other] = [await host(), await host()];
  const client = newClient("Ada");
  const { reached, release } = holdAt(stage);
  const page = await mount(joinWith(client, code));
  await reached;
  await page.show(null);
  release();
  // A client's joins take turns, so by the end of this one the aborted one has been seen through.
  (await client.join(game, other.code)).leave();
  const next = await newClient("Bob").join(game, code);
  expect(next.seat).toBe(1);
  next.leave();
});

test.each(STAGES)("mounting again while the %s is on its way gives one seat, which works", async (stage) => {
  const { code } = await host();
  const { reached, release } = holdAt(stage);
  const page = await mount(joinWith(newClient("Ada"), code));
  await reached;
  await page.show(null);
  await page.again();
  release();
  await page.settled();
  await page.state.match!.setReady(true);
  expect(page.text()).toBe("seat 1");
  expect(page.state.match!.roster.map(({ name }) => name)).toEqual(["Host", "Ada"]);
});

test("unmounting takes a player out of the queue", async () => {
  const [ada, bob, cat] = ["Ada", "Bob", "Cat"].map(newClient) as [Client, Client, Client];
  const states: string[] = [];
  const page = await mount((signal) => ada.queue(game, { signal, onStatus: ({ state }) => states.push(state) }));
  await eventually(() => expect(states).toContain("searching"));
  await page.show(null);
  await page.settled();
  const matches = await Promise.all([bob.queue(game), cat.queue(game)]);
  expect(matches[0].roster.map(({ name }) => name).sort()).toEqual(["Bob", "Cat"]);
  for (const match of matches) match.leave();
});

test("a refused join shows the server's reason", async () => {
  const { code } = await host();
  const others = await Promise.all(["A", "B", "C"].map((name) => newClient(name).join(game, code)));
  const page = await mount(joinWith(newClient("Ada"), code));
  await page.settled();
  expect(page.text()).toBe("This match is full.");
  for (const match of others) match.leave();
});
