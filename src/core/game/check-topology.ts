import type { BackendLayout } from "../schema/backend-layout.ts";
import { need } from "../schema/check-fields.ts";
import type { Game } from "./game.ts";
import type { Hooks } from "./rules.ts";

const TOPOLOGIES = ["edge", "player", "mesh"];
/** Each page of a mesh sends to every other, so its upload grows with their number. */
const MAX_MESH_SEATS = 8;

/** Refuses, at start-up, rules that players' pages cannot run safely. */
export function checkTopology({ name, mode, seats }: Game, hooks: Hooks, backend: BackendLayout): void {
  const { topology = "edge" } = hooks;
  need(TOPOLOGIES.includes(topology), `${name}: topology`, 'must be "edge", "player" or "mesh"');
  if (topology === "edge") return;
  const refuseIf = (isUnsafe: unknown, problem: string): void =>
    need(!isUnsafe, `${name}: topology "${topology}"`, problem);
  const useEdge = 'Use topology "edge"';
  refuseIf(backend.calls[0], `cannot have calls: a player's page could forge them. ${useEdge}`);
  refuseIf(backend.signals[0], `cannot have signals: a player's page could read and ignore them. ${useEdge}`);
  refuseIf(backend.profile.names[0], `cannot have a profile: a player's page could read everyone's. ${useEdge}`);
  refuseIf(
    topology === "mesh" && mode !== "lockstep",
    `needs lockstep mode, because every page runs the rules, and this game has ${mode} mode`,
  );
  refuseIf(
    mode === "turns",
    `cannot run turns mode: its players need not be connected, and it costs little on the edge. ${useEdge}`,
  );
  refuseIf(
    topology === "mesh" && seats.max > MAX_MESH_SEATS,
    `takes up to ${MAX_MESH_SEATS} players, and seats.max is ${seats.max}. Lower it, or use topology "player"`,
  );
}
