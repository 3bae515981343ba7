export { createLocalMatch } from "./create-local-match.ts";
export type { LocalJoinOptions, LocalMatch, LocalMatchOptions } from "./create-local-match.ts";
