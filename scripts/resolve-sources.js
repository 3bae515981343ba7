// Loaded with `node --import`: "edgetick" then means the sources, not a dist/ that may be stale or missing.
import { registerHooks } from "node:module";
import { pathToFileURL } from "node:url";
import { ENTRY_POINTS } from "./entry-points.js";

registerHooks({
  resolve(specifier, context, nextResolve) {
    const source = Object.hasOwn(ENTRY_POINTS, specifier) && ENTRY_POINTS[specifier];
    return nextResolve(source ? pathToFileURL(source).href : specifier, context);
  },
});
