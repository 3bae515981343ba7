import { EdgetickError, messageOf } from "../../src/core/errors.ts";
import type { Game } from "../../src/core/game/game.ts";
import { HIDDEN } from "../../src/core/protocol/delta.ts";
import { InvalidValue, unpack } from "../../src/core/schema/pack.ts";
import { OWNER_CELL } from "../../src/core/world/frame.ts";
import { readEntity } from "../../src/core/world/readonly-world.ts";
import type { Environment } from "../connection/ports.ts";
import type { Listeners } from "./listeners.ts";
import type { NetcodeListener } from "./netcode.ts";

/** Turns the netcode's events, removals and errors into calls to the author's listeners, with plain values. */
export function createEventDispatch(game: Game, listeners: Listeners, environment: Environment): NetcodeListener {
  const { tables, events } = game.layout;
  let lastReported = "";
  return {
    event: ({ kind, tick, value }, prediction) => {
      const info = {
        tick,
        predicted: prediction !== undefined,
        onCancel: (undo: () => void) => void prediction?.undo.push(undo),
      };
      listeners.emitOrHold(`event ${kind}`, unpack(events[kind]!.type, value), info);
    },
    cancelled: ({ undo }) => listeners.defer(() => undo.forEach((call) => listeners.defer(call))),
    threw: (error) => {
      const text = error instanceof InvalidValue ? `${error.path} ${error.message}.` : messageOf(error);
      const hint = "Predicted code reads hidden fields as their defaults, and does not find unseen entities.";
      if (text !== lastReported)
        environment.reportError(
          new EdgetickError("rule_error", `Prediction failed: ${text} ${hint}`, { cause: error }),
        );
      lastReported = text;
    },
    confirmed: ({ removals, desync }, { replica, predictor }) => {
      for (const [index, row, reason] of listeners.has("remove") ? removals : []) {
        const table = tables[index]!;
        listeners.emit(
          "remove",
          {
            table: table.name,
            entity: readEntity(table, row),
            reason: reason === HIDDEN ? "hidden" : "despawned",
          },
          {
            tick: replica.timeline.newest.tick,
            predicted: predictor.isActive && replica.predicts(table, row[OWNER_CELL]),
          },
        );
      }
      if (desync) listeners.emit("desync", desync);
      listeners.emit("snapshot");
    },
  };
}
