import { type ConfirmedWorld, defineGame, defineRules, t } from "edgetick";
import { EdgetickError, type Match, type Status } from "edgetick/client";
import { useEvent, useJoin, useRoster, useStatus, useWorld } from "edgetick/react";
import { simulate } from "edgetick/testing";
import { act } from "react";
import { expect, test } from "vitest";
import { isSameData } from "../../client/react/same-data.ts";
import { render } from "./render.tsx";

const game = defineGame({
  name: "clicker",
  seats: { min: 1, max: 4 },
  teams: ["red", "blue"],
  state: { ticks: t.int(0, 1e6), players: t.table({ score: t.int(0, 99), note: t.string(9).ownerOnly() }) },
  commands: { score: {}, stop: {} },
  events: { scored: { seat: t.seat() } },
});
const rules = defineRules(game, {
  join: (world, ctx) => void world.players.spawn({}, { owner: ctx.seat }),
  step(world) {
    world.ticks++;
  },
  commands: {
    score(world, _nothing, ctx) {
      world.players.of(ctx.seat)!.score++;
      ctx.emit("scored", { seat: ctx.seat });
    },
    stop(_world, _nothing, ctx) {
      ctx.end({ reason: "Stopped." });
    },
  },
});
type Clicker = typeof game;
type Join = (signal: AbortSignal) => Promise<Match<Clicker>>;

async function setUp() {
  const sim = simulate(rules);
  const { match, link } = await sim.join({ name: "Ada" });
  /** One `act` a tick, so that React is given the chance to render on every snapshot. */
  async function run(ms: number) {
    for (let elapsed = 0; elapsed < ms; elapsed += 30) await act(() => sim.run(30));
  }
  await sim.run(100);
  return { sim, match, link, run };
}

function Joiner({ join, code }: { join: Join | null; code?: string }) {
  const { match, error } = useJoin(join, [code]);
  return match ? `seat ${match.seat}` : (error?.code ?? "joining");
}

test("StrictMode's second mount joins once, new renders do not join again, and unmounting leaves", async () => {
  const { sim, match, run } = await setUp();
  const { match: guest } = await sim.join();
  let joins = 0;
  const page = await render(<Joiner join={async () => (joins++, guest)} />);
  await page.show(<Joiner join={async () => (joins++, guest)} />);
  await run(100);
  expect([page.text(), joins, match.roster.length]).toEqual(["seat 1", 1, 2]);
  await page.show(null);
  await run(100);
  expect([guest.status, match.roster.length]).toEqual(["closed", 1]);
});

test("a join that ignores its signal gives its seat back before the next one starts", async () => {
  const { sim } = await setUp();
  const [slow, next] = [(await sim.join()).match, (await sim.join()).match];
  let finish!: (match: Match<Clicker>) => void;
  let slowStatus: Status | undefined;
  const page = await render(<Joiner code="A" join={() => new Promise((resolve) => (finish = resolve))} />);
  await page.show(<Joiner code="B" join={async () => ((slowStatus = slow.status), next)} />);
  expect(page.text()).toBe("joining");
  await act(async () => finish(slow));
  expect([page.text(), slowStatus]).toEqual(["seat 2", "closed"]);
});

test("no render pairs new deps with the old match, and a null join holds no seat", async () => {
  const { sim, match } = await setUp();
  const matches = [match, (await sim.join()).match];
  const seen = new Set<string>();
  function Page({ seat }: { seat: number | null }) {
    const joining = useJoin(seat === null ? null : async () => matches[seat]!, [seat]);
    seen.add(`${seat}: ${joining.match?.seat}`);
    return null;
  }
  const page = await render(<Page seat={0} />);
  await page.show(<Page seat={1} />);
  await page.show(<Page seat={null} />);
  expect([...seen]).toEqual(["0: undefined", "0: 0", "1: undefined", "1: 1", "null: undefined"]);
  expect(matches.map(({ status }) => status)).toEqual(["closed", "closed"]);
});

test("a refusal keeps its code, anything else thrown gets one, and new deps try again", async () => {
  const { match } = await setUp();
  const page = await render(<Joiner code="A" join={() => Promise.reject(new EdgetickError("full", "It is full."))} />);
  expect(page.text()).toBe("full");
  await page.show(<Joiner code="B" join={() => JSON.parse("{")} />);
  expect(page.text()).toBe("join_failed");
  await page.show(<Joiner code="C" join={async () => match} />);
  expect(page.text()).toBe("seat 0");
});

test("status and roster follow a join, a lock, a lost link and the end", async () => {
  const { sim, match, link, run } = await setUp();
  function Page() {
    const names = useRoster(match).map(({ name }) => name);
    return [useStatus(match), names.join("+"), match.locked && "locked", match.result?.reason]
      .filter(Boolean)
      .join(" ");
  }
  const page = await render(<Page />);
  expect(page.text()).toBe("playing Ada");
  await act(() => sim.join({ name: "Bob" }));
  void match.setLocked(true);
  await run(300);
  expect(page.text()).toBe("playing Ada+Bob locked");
  await act(async () => link.cut(300));
  await run(100);
  expect(page.text()).toBe("reconnecting Ada+Bob locked");
  void match.command("stop");
  await run(3000);
  expect(page.text()).toBe("ended Ada+Bob locked Stopped.");
});

test.each<[string, (world: ConfirmedWorld<Clicker>) => unknown]>([
  ["a number", (world) => world.players.of(0)?.score],
  ["an entity", (world) => world.players.of(0)],
  ["a table", (world) => world.players],
  ["a new object", (world) => ({ scores: [...world.players].map(({ score }) => ({ score })) })],
  ["a map", (world) => new Map([...world.players].map((player) => [player.owner, player]))],
])("selecting %s renders only when its data changes", async (_name, select) => {
  const { match, run } = await setUp();
  const selections: unknown[] = [];
  function Page() {
    selections.push(useWorld(match, (world) => select(world)));
    return null;
  }
  const page = await render(<Page />);
  const { tick } = match;
  const mounted = selections.splice(0).at(-1);
  await run(1000);
  expect(match.tick - tick).toBeGreaterThan(25);
  expect(selections).toEqual([]);

  await page.show(<Page />);
  expect(selections.splice(0).at(-1)).toBe(mounted);
  void match.command("score");
  await run(1000);
  // StrictMode renders twice for each change.
  expect(selections).toHaveLength(2);
  expect(selections[1]).not.toBe(mounted);
});

test("a selection follows new props and a new match at once", async () => {
  const [first, second] = [await setUp(), await setUp()];
  await second.sim.until(second.match.command("score"));
  function Page({ match, bonus }: { match: Match<Clicker>; bonus: number }) {
    return useWorld(match, (world) => world.players.of(0)!.score + bonus);
  }
  const page = await render(<Page match={first.match} bonus={10} />);
  await page.show(<Page match={first.match} bonus={20} />);
  expect(page.text()).toBe("20");
  await page.show(<Page match={second.match} bonus={20} />);
  expect(page.text()).toBe("21");
  void second.match.command("score");
  await second.run(200);
  expect(page.text()).toBe("22");
});

test("a selection that cannot be compared still renders without looping", async () => {
  const { match, run } = await setUp();
  const Page = () => useWorld(match, (world) => () => world.ticks)();
  const page = await render(<Page />);
  await run(200);
  expect(page.text()).toBe(String(match.confirmed.ticks));
});

test("data that differs is never taken for the same", () => {
  const values = [null, undefined, 0, Number.NaN, "", [], {}, [undefined], [[]], { a: undefined }, { b: undefined }];
  const all = [...values, new Map(), new Set(), new Set([1]), new Map([[1, 2]]), new Date(0), new Date(1)];
  for (const a of all) expect(all.filter((b) => isSameData(a, b))).toEqual([a]);
});

test("an event is heard once, by the latest listener, from before the mount until the unmount", async () => {
  const { sim, match, run } = await setUp();
  const heard: string[] = [];
  function Page({ label }: { label: string }) {
    useEvent(match, "scored", ({ seat }) => heard.push(`${label} ${seat}`));
    return null;
  }
  await sim.until(match.command("score"));
  const page = await render(<Page label="first" />);
  await run(100);
  for (const next of [<Page label="second" />, null]) {
    await page.show(next);
    void match.command("score");
    await run(200);
  }
  expect(heard).toEqual(["first 0", "second 0"]);
});
