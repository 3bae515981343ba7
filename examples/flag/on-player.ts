// A match that one player's page runs: the same page, with a client that links to the other players.
import { createPeerClient } from "edgetick/peer";
import { play } from "../common/shell.ts";
import { start } from "./page.ts";
import { rulesOnPlayer } from "./rules.ts";

// It takes the rules, not the game, since this page may be the one that runs them.
play(rulesOnPlayer, start, { connect: createPeerClient });
