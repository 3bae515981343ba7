export type { MatchReport } from "../match/ports.ts";
export type { Account, Limits, QueueSettings, ServerOptions } from "./options.ts";
export { type Server, createServer } from "./server.ts";
