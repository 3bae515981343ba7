// Field names that the library's own types and JavaScript's objects also use. Compiling this file is the test.
import { type View, type World, defineGame, defineRules, t } from "edgetick";

const odd = {
  size: t.int(0, 9),
  constructor: t.int(0, 9),
  toString: t.int(0, 9),
  default: t.int(0, 9),
  spec: t.int(0, 9),
  isSealed: t.int(0, 9),
  isPress: t.int(0, 9),
  isTable: t.int(0, 9),
};

const game = defineGame({
  name: "odd",
  seats: { min: 1, max: 2 },
  state: {
    ...odd,
    nested: odd,
    empty: {},
    maybe: t.optional(odd),
    marks: t.table({}),
    rows: t.table({ ...odd, inner: { pin: t.int(0, 9).ownerOnly() } }),
  },
  commands: { odd },
});

type Odd = Record<keyof typeof odd, number>;

export function fieldsOf(world: World<typeof game>, view: View<typeof game>): (Odd | null | undefined)[] {
  return [world, world.nested, world.maybe, world.rows.get(1), view, view.nested, view.maybe, view.rows.get(1)];
}

export function pinOf(view: View<typeof game>): number {
  // @ts-expect-error A hidden field is optional, inside a nested object too.
  return view.rows.get(1)!.inner.pin;
}

export const rules = defineRules(game, {
  commands: {
    odd(world, payload) {
      world.nested = payload satisfies Odd;
      world.marks.spawn();
      world.rows.spawn({ ...payload, inner: { pin: 1 } });
    },
  },
});
