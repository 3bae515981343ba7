// The Worker and the page of the Chromium tests, for `Network.serve`.
import { startWorkerd } from "../worker/workerd.ts";

export function startWorker(iceServers = []) {
  const source = `
    import { createServer } from "../../src/cloudflare/index.ts";
    import { ALL_RULES } from "../webrtc/games.ts";
    const server = createServer({ games: ALL_RULES, iceServers: async () => ${JSON.stringify(iceServers)} });
    export default server.app;
    export const { Match, Lobby, Ledger } = server;`;
  return startWorkerd({ source });
}
