// The pure entry point: it runs anywhere, and both the Worker and the page import it.
export { defineGame } from "./core/api/game.ts";
export { defineRules, grid } from "./core/api/rules.ts";
export { EdgetickError } from "./core/errors.ts";
export { fixed } from "./core/math/fixed.ts";
export { math } from "./core/math/index.ts";
export { playReplay } from "./core/replay/player.ts";
export { t } from "./core/schema/t.ts";
export { sealed } from "./core/sealed/kit.ts";

export type {
  BotContext,
  CommandContext,
  Context,
  ControlContext,
  MoveContext,
  Random,
  Result,
  Reveal,
  RosterEntry,
  SeatContext,
} from "./core/api/context.ts";
export type { Field, PressField, Sealed, TableField, Value, ValueField } from "./core/api/fields.ts";
export type { Game } from "./core/api/game.ts";
export type { Grid, Rules } from "./core/api/rules.ts";
export type {
  ConfirmedWorld,
  Definition,
  Entity,
  Input,
  ReadonlyWorld,
  View,
  ViewEntity,
  World,
} from "./core/api/world.ts";
export type { ReplayPlayer } from "./core/replay/player.ts";
