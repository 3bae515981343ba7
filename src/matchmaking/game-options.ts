// A match's options, checked by the game's schema before any object is woken for them.
import { asJson } from "../core/schema/json.ts";
import type { Game } from "../core/game/game.ts";
import { type Plain, STRICT, naming, overlay, packAt, unpack } from "../core/schema/pack.ts";

/** Every option, as a match would hold it. Throws "bad_options". */
export function wholeOptions(game: Game, given: Plain): Plain {
  const type = game.layout.options;
  const path = `${game.name}: options`;
  const merged = naming(path, "bad_options", () => overlay(type, unpack(type, type.initial) as Plain, given));
  return asJson(unpack(type, packAt(type, merged, STRICT, path, "bad_options")) as Plain);
}

/** Only the options that were given, rounded as a match would round them, to compare with listings. */
export function wantedOptions(game: Game, given: Plain): Plain {
  const whole = wholeOptions(game, given);
  return Object.fromEntries(Object.keys(given).map((name) => [name, whole[name]]));
}
