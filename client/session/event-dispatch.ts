import { EdgetickError, messageOf } from "../../src/core/errors.ts";
import type { Game } from "../../src/core/game/game.ts";
import { HIDDEN } from "../../src/core/protocol/delta.ts";
import { InvalidValue, unpack } from "../../src/core/schema/pack.ts";
import { readEntity } from "../../src/core/world/live-world.ts";
import type { Environment } from "../connection/ports.ts";
import type { Listeners } from "./listeners.ts";
import type { NetcodeListener } from "./netcode.ts";

interface Audience {
  readonly game: Game;
  readonly listeners: Listeners;
  readonly counts: { corrections: number; mispredicted: string | null };
  readonly environment: Environment;
}

/** Passes what the netcode finds on to the author, as plain values. */
export function dispatchTo({ game, listeners, counts, environment }: Audience): NetcodeListener {
  const { tables, events } = game.layout;
  let lastThrow = "";
  return {
    event: ({ kind, tick, value }, prediction) => {
      const info = {
        tick,
        predicted: prediction !== undefined,
        onCancel: (undo: () => void) => void prediction?.undo.push(undo),
      };
      listeners.emitOrHold(`event ${kind}`, environment.now(), unpack(events[kind]!.type, value), info);
    },
    cancelled: ({ undo }) => listeners.defer(() => undo.forEach((call) => listeners.defer(call))),
    mispredicted: (field) => {
      counts.corrections++;
      counts.mispredicted = field;
    },
    threw: (error) => {
      const text = error instanceof InvalidValue ? `${error.path} ${error.message}.` : messageOf(error);
      const hint = "Predicted code reads hidden fields as their defaults, and does not find unseen entities.";
      if (text !== lastThrow)
        environment.reportError(
          new EdgetickError("rule_error", `Prediction failed: ${text} ${hint}`, { cause: error }),
        );
      lastThrow = text;
    },
    confirmed: ({ removals, desync }) => {
      for (const [index, row, reason] of listeners.has("remove") ? removals : []) {
        const table = tables[index]!;
        listeners.emit("remove", {
          table: table.name,
          entity: readEntity(table, row),
          reason: reason === HIDDEN ? "hidden" : "despawned",
        });
      }
      if (desync) listeners.emit("desync", desync);
      listeners.emit("snapshot");
    },
  };
}
