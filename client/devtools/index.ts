export { type DevtoolsOptions, mountDevtools } from "./panel.ts";
export { serveDevtools } from "./tune.ts";
