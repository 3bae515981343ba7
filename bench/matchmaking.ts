// What matching costs, how fair its matches are, and how many tickets one Lobby takes.
import { WaitingList } from "../src/matchmaking/lobby/waiting-list.ts";
import { type MatchingRules, matchTickets } from "../src/matchmaking/matcher/matcher.ts";
import { type Sides, type Ticket, packSome, peopleIn } from "../src/matchmaking/matcher/teams.ts";
import { startWorkerd } from "../test/worker/workerd.ts";

/** Four against four, with a queue's default windows. */
const RULES: MatchingRules = {
  sideCount: 2,
  sideSize: 4,
  minPeople: 8,
  maxUnopposed: 0,
  skillWindow: 3,
  skillWindowPerSecond: 0.5,
  startShortAfterMs: Infinity,
};
const MATCHING_INTERVAL_MS = 1_000;
const LOBBY_SECONDS = 8;
const LOBBY_PLAYERS = 2_000;

function seeded(seed: number): () => number {
  let state = seed;
  return () => (state = (state * 48_271) % 2_147_483_647) / 2_147_483_647;
}

/** Skill is normal around 25 with a deviation of 6. One ticket in five is a party, of two or three. */
function drawTicket(random: () => number, sinceMs: number): Ticket {
  const skill = 25 + 6 * Math.sqrt(-2 * Math.log(random())) * Math.cos(2 * Math.PI * random());
  const kind = random();
  return { skill, size: kind < 0.8 ? 1 : kind < 0.95 ? 2 : 3, sinceMs };
}

const quantile = (values: readonly number[], share: number): number =>
  values.toSorted((a, b) => a - b)[Math.floor(share * (values.length - 1))]!;
const mean = (values: readonly number[]): number => values.reduce((sum, value) => sum + value, 0) / values.length;
const rounded = (value: number): number => Number(value.toFixed(2));

function timeMatcher(tickets: readonly Ticket[]): number {
  const startMs = performance.now();
  matchTickets(tickets, [], RULES, 10_000);
  return performance.now() - startMs;
}

/** All that a Lobby's pass computes, down to the JSON of each row that it would write. */
function timeWholePass(tickets: readonly Ticket[]): number {
  const list = new WaitingList(
    { all: () => [], put: (_key, row) => void JSON.stringify(row), delete() {}, batch: (work: () => void) => work() },
    0,
  );
  tickets.forEach(({ size, skill, sinceMs }, index) => {
    for (let member = 0; member < size; member++) {
      const [id, party] = [`${index}.${member}`, size > 1 ? { key: String(index), size } : null];
      list.add({ id, player: id, name: id, queue: "q", properties: {}, party, skill, region: "weur" }, sinceMs, 10_000);
    }
  });
  let made = 0;
  const startMs = performance.now();
  list.runMatching(
    new Map([["q", { ...RULES, worldwideAfterMs: Infinity }]]),
    new Map(),
    () => ({ code: String(made++), id: "" }),
    10_000,
  );
  list.placing();
  return performance.now() - startMs;
}

function passCost(): void {
  const random = seeded(1);
  const draw = (count: number): Ticket[] => Array.from({ length: count }, () => drawTicket(random, 10_000 * random()));
  const unmatchable = (count: number): Ticket[] => draw(count).map((ticket) => ({ ...ticket, size: 3 }));
  const cases = [
    ["matcher, mixed tickets", draw, timeMatcher],
    ["matcher, parties that never fit", unmatchable, timeMatcher],
    ["whole pass, mixed tickets", draw, timeWholePass],
  ] as const;
  const rows = cases.map(([name, make, time]) => {
    // The sizes take turns, so that they meet the same noise. The first rounds warm the compiler.
    const rounds = Array.from({ length: 24 }, () => [time(make(1_000)), time(make(10_000))] as const).slice(3);
    const [small, large] = [0, 1].map((size) =>
      quantile(
        rounds.map((round) => round[size]!),
        0.5,
      ),
    ) as [number, number];
    return [
      name,
      { "1,000 tickets (ms)": rounded(small), "10,000 tickets (ms)": rounded(large), ratio: rounded(large / small) },
    ];
  });
  console.log("One matching pass, four against four, median of 21. The ratio's target is at most 15.");
  console.table(Object.fromEntries(rows));
}

type Matcher = (waiting: readonly Ticket[], nowMs: number) => Sides<Ticket>[];

/** Seats tickets in order of arrival, each on the team with more room. */
const firstComeFirstServed: Matcher = (waiting) => {
  const sides = packSome(waiting, [RULES.sideSize, RULES.sideSize]);
  return peopleIn(sides.flat()) === 2 * RULES.sideSize ? [sides] : [];
};

/** With an interval of zero, it matches at every arrival. */
function playOut(arrivals: readonly Ticket[], match: Matcher, intervalMs: number): Record<string, number> {
  const [waits, gaps, spreads]: [number[], number[], number[]] = [[], [], []];
  const waiting = new Set<Ticket>();
  const pass = (nowMs: number): void => {
    for (const sides of match([...waiting], nowMs)) {
      const [one, other] = sides.map((side) =>
        mean(side.flatMap(({ size, skill }) => new Array<number>(size).fill(skill))),
      );
      const skills = sides.flat().map(({ skill }) => skill);
      gaps.push(Math.abs(one! - other!));
      spreads.push(Math.max(...skills) - Math.min(...skills));
      for (const ticket of sides.flat()) {
        waiting.delete(ticket);
        waits.push((nowMs - ticket.sinceMs) / 1000);
      }
    }
  };
  let nextPassMs = intervalMs;
  for (const ticket of arrivals) {
    for (; intervalMs > 0 && nextPassMs <= ticket.sinceMs; nextPassMs += intervalMs) pass(nextPassMs);
    waiting.add(ticket);
    if (intervalMs === 0) pass(ticket.sinceMs);
  }
  return {
    "wait p50 (s)": rounded(quantile(waits, 0.5)),
    "wait p95 (s)": rounded(quantile(waits, 0.95)),
    "gap between teams": rounded(mean(gaps)),
    "best minus worst": rounded(mean(spreads)),
    "left waiting": waiting.size,
  };
}

function fairness(): void {
  const ours: Matcher = (waiting, nowMs) => matchTickets(waiting, [], RULES, nowMs).map(({ sides }) => sides);
  const rows = [0.5, 5, 50].flatMap((perSecond) => {
    const random = seeded(2);
    let nowMs = 0;
    const arrivals = Array.from({ length: 20_000 }, () =>
      drawTicket(random, (nowMs -= (1000 * Math.log(random())) / perSecond)),
    );
    return [
      [`${perSecond} a second, edgetick`, playOut(arrivals, ours, MATCHING_INTERVAL_MS)],
      [`${perSecond} a second, first come`, playOut(arrivals, firstComeFirstServed, 0)],
    ];
  });
  console.log("20,000 tickets arriving at random, on virtual time. Gaps are in skill, whose deviation is 6.");
  console.table(Object.fromEntries(rows));
}

/** The players are loops inside the Worker, so that HTTP and a second process do not take the Lobby's core. */
const LOAD_WORKER = `
  import { createServer } from "../../src/cloudflare/index.ts";
  import { lobbyAt } from "../../src/cloudflare/stubs.ts";
  import { valueOf } from "../../src/matchmaking/rpc.ts";
  import { walk } from "./games.ts";
  const server = createServer({ games: [walk] });
  export const { Match, Lobby, Ledger } = server;
  export default server.app.get("/load/:region/:party", async (c) => {
    const { region, party } = c.req.param();
    const ask = async (call) => valueOf(await lobbyAt("walk", region)(call));
    const startMs = Date.now();
    let [tickets, matched] = [0, 0];
    await Promise.all(Array.from({ length: ${LOBBY_PLAYERS} }, async () => {
      while (Date.now() - startMs < ${LOBBY_SECONDS * 1000}) {
        const id = crypto.randomUUID();
        const request = { id, player: id, name: "Load", queue: "default", properties: {}, skill: 22 + 6 * Math.random(), region };
        let answer = await ask((lobby) => lobby.enter({ ...request, party: party === "alone" ? null : { key: id, size: 2 } }, false));
        while (answer.state === "searching" && Date.now() - startMs < ${LOBBY_SECONDS * 1000}) answer = await ask((lobby) => lobby.queueNews(id, true));
        if (answer.state !== "matched") answer = await ask((lobby) => lobby.cancel(id));
        tickets++;
        if (answer.state === "matched") matched++;
      }
    }));
    return c.json({ tickets, matched, seconds: (Date.now() - startMs) / 1000 });
  });
`;

async function lobbyThroughput(): Promise<void> {
  const workerd = await startWorkerd({ source: LOAD_WORKER });
  const load = async (path: string): Promise<{ tickets: number; matched: number; seconds: number }> => {
    const response = await fetch(`${workerd.url}/load/${path}`);
    if (!response.ok) throw new Error(`The load failed. ${workerd.logs.slice(-3).join("\n")}`);
    return response.json();
  };
  try {
    const [cancelled, seated] = [await load("oc/incomplete"), await load("weur/alone")];
    console.log(
      `One Lobby in local workerd, ${LOBBY_PLAYERS} players at a time. Its matches and the players share its one thread.`,
    );
    console.table({
      "entered, stored and cancelled": {
        tickets: cancelled.tickets,
        "a second": Math.round(cancelled.tickets / cancelled.seconds),
      },
      "entered and seated in a new match of 8": {
        tickets: seated.matched,
        "a second": Math.round(seated.matched / seated.seconds),
      },
    });
  } finally {
    await workerd.close();
  }
}

export async function run(): Promise<void> {
  passCost();
  fairness();
  await lobbyThroughput();
}
