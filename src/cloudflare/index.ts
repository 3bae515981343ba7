export type { MatchReport } from "../match/ports.ts";
export type { Account, Limits, ServerOptions } from "../http/options.ts";
export type { IceServer } from "../core/protocol/peer/ice-server.ts";
export type { QueueSettings } from "../matchmaking/queue-settings.ts";
export { type Server, createServer } from "./server.ts";
export type { MatchHandle } from "../http/operations/match-handle.ts";
export type { Inspection } from "../match/inspection.ts";
export type { MatchEvent } from "../match/events/match-event.ts";
export type { LiveMatch } from "../matchmaking/registry/services.ts";
