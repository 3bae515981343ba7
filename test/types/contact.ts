import { defineGame, defineRules, grid, t } from "edgetick";
import type { Match } from "edgetick/client";

const point = { x: t.float(), y: t.float(), z: t.float() };
const game = defineGame({
  name: "contact",
  seats: { min: 1, max: 2 },
  state: {
    karts: t.table({ pos: point, on: t.ref() }, { predict: "owner", owner: "optional", carriedBy: "on" }),
    snakes: t.table({ body: t.list(point, 9) }, { predict: "owner" }),
  },
  input: { aim: t.angle().held() },
  events: { burst: {} },
});

// @ts-expect-error The table has no such field.
t.table({ pos: point, on: t.ref() }, { carriedBy: "in" });

defineRules(game, {
  step(world) {
    const kart = world.karts.spawn();
    world.karts.give(kart, null);
    // @ts-expect-error It may have no owner.
    kart.owner satisfies number;
    // @ts-expect-error A snake needs one.
    world.snakes.spawn({});
  },
  interest: grid({
    cellSize: 9,
    around: "karts",
    axes: ["pos.x", "pos.z"],
    bounds: { snakes: ({ body }) => ({ min: body[0]!, max: [body[1]!.x, body[1]!.z] }) },
  }),
});

const plain = grid({ cellSize: 9, around: "karts" });
const deep = grid({ cellSize: 9, around: "karts", axes: ["pos.x", "pos.y", "pos.z"] });
defineRules(game, { interest: [plain, deep, { snakes: ({ body }) => body.length > 0 }] });
defineRules(game, {
  interest: [
    grid({ cellSize: 9, around: "snakes", bounds: { snakes: ({ body }) => ({ min: body[0]!, max: body[1]! }) } }),
  ],
});
// @ts-expect-error No table has that path.
defineRules(game, { interest: grid({ cellSize: 9, around: "karts", axes: ["pos.x", "pos.w"] }) });

declare const match: Match<typeof game>;
match.on("burst", () => {}, { when: "drawn" });
// @ts-expect-error There is no such time.
match.onRemove(() => {}, { when: "later" });
