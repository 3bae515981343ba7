import { createServer } from "edgetick/server";
import * as games from "./rules.ts";

const server = createServer({ games: Object.values(games) });
export default server.app;
export const { Match, Lobby, Ledger } = server;
