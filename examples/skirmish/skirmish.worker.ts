// The socket and the simulation run here, so a long tick never holds up the page's drawing.
import { serveThreadedClient } from "edgetick/client";
import { serveDevtools } from "edgetick/devtools";
import { rules } from "./rules.ts";

serveThreadedClient(rules);
// For the page's dev tools.
serveDevtools();
