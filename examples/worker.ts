// The whole backend of the examples. wrangler.toml names this file.
import { createAdmin } from "edgetick/admin";
import { createServer } from "edgetick/server";
import { rules as arena } from "./arena/rules.ts";
import { rules as cards } from "./cards/rules.ts";
import { rules as flag, rulesOnPlayer as flagOnPlayer } from "./flag/rules.ts";
import { rules as pitch } from "./pitch/rules.ts";
import { backend as quizBackend } from "./quiz/backend.ts";
import { rules as quiz } from "./quiz/rules.ts";
import { rules as skirmish, rulesAsMesh as skirmishAsMesh } from "./skirmish/rules.ts";

const server = createServer({
  games: [flag, arena, pitch, cards, skirmish, quiz, flagOnPlayer, skirmishAsMesh],
  backends: [quizBackend],
  // The console, at /admin. `npm start` prints its address, and a deploy needs the secret ADMIN_SECRET.
  admin: createAdmin(),
  // Each game on the edge but the quiz has one rated queue, small enough to try with two tabs.
  queues: {
    flag: { ranked: { teamSize: 1 } },
    arena: { ranked: { seats: 2 } },
    pitch: { ranked: { teamSize: 1 } },
    cards: { ranked: { seats: 2 } },
    skirmish: { ranked: { seats: 2 } },
  },
});

export default server.app;
export const { Match, Lobby, Ledger } = server;
