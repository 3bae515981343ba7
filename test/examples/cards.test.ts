import type { Match } from "edgetick/client";
import { simulate, verifyReplay } from "edgetick/testing";
import { expect, test } from "vitest";
import { type Cards, DECK_SIZE, RANKS, SUITS, type Suit, fits } from "../../examples/cards/game.ts";
import { rules } from "../../examples/cards/rules.ts";

const EVERY_CARD = Array.from({ length: DECK_SIZE }, (_, card) => card);
const cardOf = (rank: (typeof RANKS)[number], suit: Suit) => SUITS.indexOf(suit) * RANKS.length + RANKS.indexOf(rank);

async function deal(people: number, seed = 1) {
  const sim = simulate(rules, { seed });
  const players = [];
  for (let seat = 0; seat < people; seat++) players.push(await sim.join({ rttMs: 40 }));
  await sim.until(players[0]!.match.start());
  await sim.run(100);
  const matches = players.map(({ match }) => match);
  const allCards = () =>
    [...sim.secret.deck, ...sim.secret.discards, sim.world.top, ...[...sim.world.hands].flatMap(({ cards }) => cards)]
      .slice()
      .sort((a, b) => a - b);
  return { sim, players, matches, allCards };
}

/** Plays from what this client was sent, as a person would. */
function move(match: Match<Cards>) {
  const card = match.confirmed.hands.of(match.seat)!.cards!.find((one) => fits(one, match.confirmed));
  return card === undefined ? match.command("draw") : match.command("play", { card, suit: "hearts" });
}

async function playOut(people: number, seed: number, evict: boolean) {
  const { sim, matches, allCards } = await deal(people, seed);
  const story: unknown[] = [];
  for (const name of ["played", "drew", "skipped"] as const) matches[0]!.on(name, (event) => story.push(event));
  while (!sim.result) {
    if (evict) await sim.evict();
    const match = matches[matches[0]!.confirmed.turn];
    if (match) await sim.until(move(match));
    await sim.run(match ? 100 : 500);
    expect(allCards()).toEqual(EVERY_CARD);
  }
  await sim.run(100);
  expect(verifyReplay(rules, sim.replay())).toMatchObject({ ok: true });
  const counts = matches[0]!.result!.ranks.map(({ seat }) => sim.world.hands.of(seat)!.count);
  return { story, counts, result: sim.result };
}

test.each([1, 2, 3, 4])("a game for %i people plays the same when evicted between moves", async (people) => {
  const awake = await playOut(people, people, false);
  expect(awake.story.length).toBeGreaterThan(8);
  expect(awake.counts).toHaveLength(Math.max(2, people));
  expect(awake.counts[0]).toBe(0);
  expect(awake.counts).toEqual(awake.counts.toSorted((a, b) => a - b));
  expect(await playOut(people, people, true)).toEqual(awake);
});

test("play waits for the host, and nobody drops in afterwards", async () => {
  const sim = simulate(rules);
  const [host, guest] = [await sim.join(), await sim.join()];
  await sim.run(15_000);
  await expect(sim.until(host.match.command("draw"))).rejects.toMatchObject({ code: "refused" });
  await expect(sim.until(guest.match.start())).rejects.toMatchObject({ code: "forbidden" });
  await sim.until(host.match.start());
  await sim.run(100);
  expect(guest.match.confirmed.hands.of(1)!.cards).toHaveLength(7);
  expect(guest.match.confirmed.hands.of(0)).toEqual({ id: expect.any(Number), owner: 0, count: 7 });
  await expect(sim.join()).rejects.toMatchObject({ code: "locked" });
});

test("a move out of turn, of a card not held or of one that does not fit is refused with its reason", async () => {
  const { sim, matches } = await deal(2);
  const { turn, hands, top } = sim.world;
  const misfit = hands.of(turn)!.cards.find((card) => !fits(card, sim.world))!;
  await expect(sim.until(matches[1 - turn]!.command("draw"))).rejects.toThrow("It is not your turn.");
  await expect(sim.until(matches[turn]!.command("play", { card: top }))).rejects.toThrow("You do not hold");
  await expect(sim.until(matches[turn]!.command("play", { card: misfit }))).rejects.toThrow("or an eight");
  expect([sim.world.turn, sim.world.top, sim.world.hands.of(turn)!.count]).toEqual([turn, top, 7]);
});

test.each([
  ["an eight names the suit", "8", { turn: 1, suit: "clubs", nextCount: 5 }],
  ["a queen skips the next player", "Q", { turn: 2, suit: "hearts", nextCount: 5 }],
  ["a two makes the next player draw two", "2", { turn: 2, suit: "hearts", nextCount: 7 }],
] as const)("%s", async (_name, rank, expected) => {
  const { sim, matches } = await deal(3);
  Object.assign(sim.world, { turn: 0, suit: "hearts" });
  sim.world.hands.of(0)!.cards[0] = cardOf(rank, "hearts");
  await sim.until(matches[0]!.command("play", { card: cardOf(rank, "hearts"), suit: "clubs" }));
  const { turn, suit, hands } = sim.world;
  expect({ turn, suit, nextCount: hands.of(1)!.count }).toEqual(expected);
});

test("the countdown runs on a client while the match sleeps, and the turn passes when it reaches zero", async () => {
  const { sim, matches } = await deal(2);
  const match = matches[0]!;
  const { turn, deadline } = match.confirmed;
  await sim.evict();
  await sim.run(15_000);
  expect(deadline - match.time).toBeCloseTo(4.9, 0);
  await sim.run(1000 * (deadline - match.time) - 100);
  expect(match.confirmed.turn).toBe(turn);
  await sim.run(300);
  expect([match.confirmed.turn, match.confirmed.hands.of(turn)!.count]).toEqual([1 - turn, 8]);
});

test("a game that nobody plays ends when the cards run out", async () => {
  const { sim } = await deal(2);
  await sim.run(DECK_SIZE * 20_000);
  expect(sim.result).toMatchObject({ outcome: "finished", reason: expect.stringContaining("run out") });
});

test("a leaver's cards go back to the deck and their turn passes, and the last one left wins", async () => {
  const { sim, matches, allCards } = await deal(3);
  const first = sim.world.turn;
  matches[first]!.leave();
  await sim.run(200);
  expect([sim.world.turn, sim.world.hands.size, sim.result]).toEqual([(first + 1) % 3, 2, null]);
  expect(allCards()).toEqual(EVERY_CARD);
  matches[(first + 2) % 3]!.leave();
  await sim.run(200);
  expect(matches[(first + 1) % 3]!.result!.ranks).toMatchObject([
    { seat: (first + 1) % 3, rank: 1 },
    { seat: (first + 2) % 3, rank: 2 },
  ]);
});

test("another's hand and the order of the deck change no byte that a player or a spectator is sent", async () => {
  async function bytesSent(swappedSeat: number | null) {
    const { sim, players, matches } = await deal(2);
    const sent = [players[0]!, await sim.watch()].map(({ link }) => {
      const messages: number[][] = [];
      link.tap((bytes) => messages.push([...bytes]));
      return messages;
    });
    if (swappedSeat !== null) {
      // Seat 0 draws one of the top two cards, so those stay where they are.
      const { deck } = sim.secret;
      const hand = sim.world.hands.of(swappedSeat)!;
      hand.cards = deck.splice(2, hand.count, ...hand.cards);
      deck.push(...deck.splice(2).reverse());
    }
    for (let turn = 0; turn < 2; turn++) await sim.until(matches[sim.world.turn]!.command("draw"));
    await sim.run(200);
    // A reconnection is sent the whole world afresh.
    players[0]!.link.cut();
    await sim.run(3000);
    return { player: sent[0]!, spectator: sent[1]! };
  }
  const plain = await bytesSent(null);
  expect(Math.min(plain.player.length, plain.spectator.length)).toBeGreaterThan(1);
  expect(await bytesSent(1)).toEqual(plain);
  expect((await bytesSent(0)).player).not.toEqual(plain.player);
});

test("the ids that a player sees are the same however the deck was shuffled", async () => {
  const games = await Promise.all([1, 2].map((seed) => deal(3, seed)));
  const [first, second] = games.map(({ matches }) => [...matches[0]!.confirmed.hands]);
  expect(first![0]!.cards).not.toEqual(second![0]!.cards);
  expect(first!.map(({ id }) => id)).toEqual(second!.map(({ id }) => id));
});
