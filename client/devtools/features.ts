import type { Game } from "../../src/core/game/game.ts";
import { strategyOf } from "../replication/mode-strategy.ts";

/** The parts of the netcode that a client uses. The panel leaves out the figures and switches of the others. */
export interface Features {
  readonly predicts: boolean;
  readonly interpolates: boolean;
}

export function featuresOf(game: Game, seat: number): Features {
  const { eventDriven, simulates } = strategyOf(game);
  const hasPredictedCode = [game.control, game.definition.physics, ...game.move].some(Boolean);
  const canPredict = simulates
    ? game.lockstep.rollback === true
    : hasPredictedCode && game.layout.tables.some(({ predict }) => predict);
  // Nothing moves between the turns of a turn-based game, and a spectator has no input to predict.
  return { predicts: !eventDriven && seat >= 0 && canPredict, interpolates: !eventDriven };
}
