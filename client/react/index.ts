export { useEvent, useRoster, useStatus, useWorld } from "./subscriptions.ts";
export { type Joining, useJoin } from "./use-join.ts";
