export { EdgetickError } from "../src/core/errors.ts";
export type {
  Desync,
  EventInfo,
  ListenOptions,
  Match,
  Player,
  Removal,
  Stats,
  Status,
  Topology,
  Unsubscribe,
} from "./api/match.ts";
export { createClient } from "./api/create-client.ts";
export type {
  Client,
  ClientOptions,
  CreateOptions,
  JoinOptions,
  ListedMatch,
  ListOptions,
  Page,
  PageOptions,
  SeasonOptions,
  PastMatch,
  QueueOptions,
  QueueStatus,
  QuickPlayOptions,
  Region,
  SeatedMatch,
  Standing,
  WatchOptions,
} from "./api/client.ts";
export { serveThreadedClient } from "./thread/serve.ts";
export { createThreadedClient } from "./thread/threaded-client.ts";
