// Compiled by `npm run typecheck`, and never run: the hooks infer every type from the game.
import { defineGame, t } from "edgetick";
import type { Client, Match } from "edgetick/client";
import { useEvent, useJoin, useRoster, useWorld } from "edgetick/react";
import { expectTypeOf } from "vitest";

const game = defineGame({
  name: "clicker",
  seats: { min: 1, max: 4 },
  teams: ["red", "blue"],
  state: { players: t.table({ score: t.int(0, 99), note: t.string(9).ownerOnly() }) },
  events: { scored: { seat: t.seat() } },
});

export function useEveryHook(client: Client, wanted: boolean) {
  const { match } = useJoin(wanted ? (signal) => client.quickPlay(game, { signal }) : null);
  expectTypeOf(match).toEqualTypeOf<Match<typeof game> | null>();
  if (!match) return;
  expectTypeOf(useRoster(match)[0]!.team).toEqualTypeOf<"red" | "blue" | null>();
  expectTypeOf(useWorld(match, (world) => world.players.of(0)!.score)).toEqualTypeOf<number>();
  expectTypeOf(useWorld(match, (world) => world.players.of(0)!.note)).toEqualTypeOf<string | undefined>();
  useEvent(match, "scored", (event) => expectTypeOf(event).toEqualTypeOf<{ seat: number }>());
  // @ts-expect-error: the game has no such field.
  useWorld(match, (world) => world.lives);
  // @ts-expect-error: the game has no such event.
  useEvent(match, "missed", () => {});
}
