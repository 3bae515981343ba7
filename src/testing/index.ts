export { verifyReplay } from "../core/replay/verify.ts";
export { estimateCost } from "../runtime/cost.ts";
export { checkDeterminism } from "./determinism.ts";
export { simulate } from "./simulate.ts";

export type { Verdict } from "../core/replay/verify.ts";
export type { JoinOptions, Sim, SimOptions, SimPlayer } from "./api.ts";
export type { Cost, Usage } from "../runtime/cost.ts";
export type { Determinism, DeterminismFinding } from "./determinism.ts";
export type { Link } from "./link-settings.ts";
