export type { MatchReport } from "../match/ports.ts";
export type { Account, Limits, QueueSettings, ServerOptions } from "../http/options.ts";
export { type Server, createServer } from "./server.ts";
