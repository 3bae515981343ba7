// The pure entry point: it runs anywhere, and both the Worker and the page import it.
export { defineBackend } from "./core/game/backend.ts";
export { defineGame } from "./core/game/game.ts";
export { grid } from "./core/game/rules.ts";
export { defineRules, defineVariant } from "./define-rules.ts";
export { EdgetickError } from "./core/errors.ts";
export { fixed } from "./core/math/fixed.ts";
export { math } from "./core/math/index.ts";
export { playReplay } from "./core/replay/player.ts";
export { t } from "./core/schema/t.ts";
export { sealed } from "./core/simulation/sealed/kit.ts";

export type { Backend } from "./core/game/backend.ts";
export type {
  AnswerContext,
  BotContext,
  CommandContext,
  Context,
  ControlContext,
  FinishContext,
  MoveContext,
  Result,
  Reveal,
  RosterEntry,
  SeatContext,
} from "./core/game/context.ts";
export type {
  CollectionField,
  Field,
  PressField,
  Sealed,
  TableField,
  Value,
  ValueField,
} from "./core/schema/fields.ts";
export type { Game } from "./core/game/game.ts";
export type { Grid, Rules } from "./core/game/rules.ts";
export type {
  ConfirmedWorld,
  Definition,
  Entity,
  Input,
  ReadonlyWorld,
  View,
  ViewEntity,
  World,
} from "./core/game/definition.ts";
export type { ReplayPlayer } from "./core/replay/player.ts";
export type { Random } from "./core/math/random.ts";
