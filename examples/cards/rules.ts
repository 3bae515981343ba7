// An eight is wild, a queen skips the next player, and a two makes them draw two cards instead of playing.
import { type Context, type Entity, type World, defineRules, t } from "edgetick";
import { type Cards, DECK_SIZE, SUITS, type Suit, card, fits, game, rankOf, suitOf } from "./game.ts";

const PONDER_SECONDS = 1.2;

type Hand = Entity<Cards, "hands">;
type Dealer = Context<Cards, { deck: number[]; discards: number[] }>;

export const rules = defineRules(game, {
  // Secret state is stored with the match, and never sent to anyone.
  secret: { deck: t.list(card, DECK_SIZE), discards: t.list(card, DECK_SIZE) },

  start(world, ctx) {
    // The rules' generator is cryptographic, so the cards that a player sees say nothing about the rest.
    const deck = (ctx.secret.deck = ctx.random.shuffle(Array.from({ length: DECK_SIZE }, (_, index) => index)));
    const plain = deck.findIndex((one) => !["2", "8", "Q"].includes(rankOf(one)));
    world.top = deck.splice(plain, 1)[0]!;
    world.suit = suitOf(world.top);
    for (const { seat } of ctx.roster)
      deal(world.hands.spawn({}, { owner: seat }), ctx.roster.length === 2 ? 7 : 5, world, ctx);
    beginTurn(ctx.random.pick(ctx.roster).seat, world, ctx);
  },

  commands: {
    play(world, { card, suit }, ctx) {
      const hand = world.hands.of(ctx.seat);
      if (!hand || world.turn !== ctx.seat) return ctx.refuse("It is not your turn.");
      if (!hand.cards.includes(card)) return ctx.refuse("You do not hold that card.");
      if (!fits(card, world)) return ctx.refuse(`Play ${world.suit}, another ${rankOf(world.top)} or an eight.`);
      play(hand, card, suit, world, ctx);
    },
    draw(world, _nothing, ctx) {
      if (!ctx.started || world.turn !== ctx.seat) return ctx.refuse("It is not your turn.");
      drawAndPass(ctx.seat, 1, "chose", world, ctx);
    },
  },

  // Timers are the Durable Object's alarms, so they fire even though the match is asleep.
  timers: {
    timeout(world, _nothing, ctx) {
      drawAndPass(world.turn, 1, "timeout", world, ctx);
    },
    pondered(world) {
      world.pondering = false;
    },
  },

  // Only a player who gives up the seat comes here. One who closes the page keeps it, and their turns time out.
  leave(world, ctx) {
    const hand = world.hands.of(ctx.seat);
    if (!hand) return;
    ctx.secret.deck = ctx.random.shuffle([...ctx.secret.deck, ...hand.cards]);
    world.deckCount = ctx.secret.deck.length;
    world.hands.despawn(hand);
    if (world.hands.size < 2) finish("Everyone else has left.", world, ctx);
    else if (world.turn === ctx.seat) beginTurn(seatAfter(ctx.seat, world), world, ctx);
  },

  // A bot is given the whole world. This one is honest, and looks only at its own hand.
  bot(world, ctx) {
    const cards = world.hands.of(ctx.seat)?.cards;
    if (!cards || world.turn !== ctx.seat || world.pondering) return;
    const plain = cards.filter((one) => rankOf(one) !== "8");
    const held = (suit: Suit): number => plain.filter((one) => suitOf(one) === suit).length;
    const byLongestSuit = plain.toSorted((a, b) => held(suitOf(b)) - held(suitOf(a)));
    const choice = [...byLongestSuit, ...cards].find((one) => fits(one, world));
    if (choice === undefined) ctx.command("draw");
    else ctx.command("play", { card: choice, suit: SUITS.toSorted((a, b) => held(b) - held(a))[0]! });
  },
});

function play(hand: Hand, card: number, named: Suit | null, world: World<Cards>, ctx: Dealer): void {
  const rank = rankOf(card);
  hand.cards = hand.cards.filter((one) => one !== card);
  hand.count = hand.cards.length;
  ctx.secret.discards.push(world.top);
  world.top = card;
  world.suit = rank === "8" && named ? named : suitOf(card);
  ctx.emit("played", { seat: world.turn, card, suit: world.suit });

  const next = seatAfter(world.turn, world);
  if (hand.count === 0) return finish("The last card has been played.", world, ctx);
  if (rank === "2") return drawAndPass(next, 2, "penalty", world, ctx);
  if (rank === "Q") ctx.emit("skipped", { seat: next });
  beginTurn(rank === "Q" ? seatAfter(next, world) : next, world, ctx);
}

function drawAndPass(
  seat: number,
  wanted: number,
  why: "chose" | "timeout" | "penalty",
  world: World<Cards>,
  ctx: Dealer,
): void {
  const count = deal(world.hands.of(seat)!, wanted, world, ctx);
  // This also ends a match that nobody is playing any more.
  if (count === 0) return finish("The cards have run out, so the smallest hand wins.", world, ctx);
  ctx.emit("drew", { seat, count, why });
  beginTurn(seatAfter(seat, world), world, ctx);
}

/** Returns how many cards there were to give. */
function deal(hand: Hand, wanted: number, world: World<Cards>, { secret, random }: Dealer): number {
  if (secret.deck.length < wanted) secret.deck.push(...random.shuffle(secret.discards.splice(0)));
  const dealt = secret.deck.splice(0, wanted);
  hand.cards = [...hand.cards, ...dealt].sort((a, b) => a - b);
  hand.count = hand.cards.length;
  world.deckCount = secret.deck.length;
  return dealt.length;
}

function seatAfter(seat: number, world: World<Cards>): number {
  const seats = [...world.hands].map((hand) => hand.owner!);
  return seats.find((other) => other > seat) ?? seats[0]!;
}

function beginTurn(seat: number, world: World<Cards>, ctx: Dealer): void {
  world.turn = seat;
  world.deadline = ctx.time + ctx.options.turnSeconds;
  ctx.cancel("timeout");
  ctx.after(ctx.options.turnSeconds, "timeout");
  world.pondering = ctx.roster.some((player) => player.seat === seat && player.bot);
  if (world.pondering) ctx.after(PONDER_SECONDS, "pondered");
}

function finish(reason: string, world: World<Cards>, ctx: Dealer): void {
  ctx.end({ reason, ranks: Object.fromEntries([...world.hands].map((hand) => [hand.owner!, hand.count])) });
}
