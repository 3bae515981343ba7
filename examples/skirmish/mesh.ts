// A match whose players send their orders straight to each other. A Web Worker has no WebRTC, so the page runs the rules.
import { createPeerClient } from "edgetick/peer";
import { play } from "../common/shell.ts";
import { start } from "./page.ts";
import { rulesAsMesh } from "./rules.ts";

play(rulesAsMesh, start, { connect: createPeerClient });
