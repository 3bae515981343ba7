import type { MatchmakingPorts } from "../ports.ts";
import type { HostedGame } from "../queue-settings.ts";
import type { Place } from "../regions.ts";
import type { CreateAllowance } from "./create-allowance.ts";
import type { Directory } from "./directory.ts";
import type { SeatAssignments } from "./seat-assignments.ts";

/** What a Lobby's quick play and its queues share. */
export interface LobbyContext {
  readonly hosted: HostedGame;
  readonly place: Place;
  readonly directory: Directory;
  readonly assignments: SeatAssignments;
  readonly creates: CreateAllowance;
  readonly ports: Pick<MatchmakingPorts, "clock" | "entropy" | "log" | "services">;
}
