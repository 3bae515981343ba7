import { createServer } from "../../src/cloudflare/index.ts";
import { throngRules, walkRules } from "./games.ts";

const server = createServer({ games: [walkRules, throngRules] });
export default server.app;
export const { Match, Lobby, Ledger } = server;
