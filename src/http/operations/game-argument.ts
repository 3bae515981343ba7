import { fail } from "../../core/errors.ts";
import type { Definition } from "../../core/game/definition.ts";
import type { HostedGame } from "../../matchmaking/queue-settings.ts";
import { type Config, hostedGame } from "../config.ts";

/** Finds a game by its definition, its rules or its name. Throws `"unknown_game"`. */
export function gameOf(config: Config, given: Definition | string): HostedGame {
  const { name, game } = (typeof given === "string" ? { name: given } : (given ?? {})) as {
    name?: string;
    game?: { name: string };
  };
  return hostedGame(config, game?.name ?? name ?? fail("unknown_game", "Pass a game, its rules or its name."));
}
