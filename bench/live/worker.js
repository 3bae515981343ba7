import { createServer } from "../../src/cloudflare/index.ts";
import { largeMatchRules, walkRules } from "./games.ts";

const server = createServer({ games: [walkRules, largeMatchRules] });
export default server.app;
export const { Match, Lobby, Ledger } = server;
