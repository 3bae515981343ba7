/** A world of `pages` kilobytes, with chat. `library` is today's edgetick or the released one. */
export function largeRules({ defineGame, defineRules, t }, mode, pages) {
  const line = { text: t.string(1000) };
  const game = defineGame({
    name: mode,
    mode,
    tickRate: 4,
    seats: { min: 1, max: 4 },
    state: { said: t.int(0, 1e9), steps: t.int(0, 1e9), pages: t.table(line) },
    commands: { say: line, grow: { pages: t.int(0, 9999) }, shout: { times: t.int(0, 9999) } },
    events: { said: line },
  });
  function grow(world, command, ctx) {
    for (let page = 0; page < command.pages; page++)
      world.pages.spawn({ text: String(ctx.random()).padEnd(1000, "-") });
  }
  return defineRules(game, {
    setup: (world, ctx) => grow(world, { pages }, ctx),
    ...(mode !== "turns" && { step: (world) => world.steps++ }),
    commands: {
      grow,
      say(world, said, ctx) {
        world.said++;
        ctx.emit("said", said);
      },
      shout(_world, { times }, ctx) {
        for (let count = 0; count < times; count++) ctx.emit("said", { text: "!".repeat(1000) });
      },
    },
  });
}
