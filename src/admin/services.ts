// What the Worker and the matches may ask of the console's objects. Method names and keys cross versions during a deploy.
import type { Page } from "../matchmaking/answers.ts";
import type { Caller, Remote } from "../matchmaking/services.ts";
import type { AuditEntry, ErrorGroup, Totals } from "./answers.ts";
import type { AdminPorts } from "./extension.ts";
import type { Intent } from "./logs/audit-log.ts";
import type { SeriesRow } from "./logs/series.ts";

/** The console's objects are Ledgers under this name, which no game can have. A shard's has a slash and a number too. */
export const STORE_NAME = "/console";
/** At 100,000 players each gets under 100 reports a second. A graph, or the list of errors, costs a call to each. */
export const TELEMETRY_SHARDS = 8;

export interface Activity {
  readonly dollars: number;
  /** How many players a queue seated, and their total and longest wait. */
  readonly waits: number;
  readonly waitedMs: number;
  readonly longestWaitMs: number;
}

/** What an isolate's matches of one game have done since its last report. */
export interface Report extends Activity {
  readonly game: string;
  readonly errors: readonly ErrorGroup[];
}

export interface TelemetryService {
  /** A repeat after a restart counts twice, which an estimate can bear. */
  report(report: Report): Promise<void>;
  activity(fromMs: number, stepMs: number): SeriesRow<keyof Activity>[];
  errors(): ErrorGroup[];
  forget(words: readonly string[]): void;
}

export interface StoreService {
  beginAction(id: string, intent: Intent): void;
  finishAction(id: string, outcome: string): void;
  auditPage(before: number, limit: number, player?: string): Page<AuditEntry>;
  forget(player: string, names: readonly string[]): void;
  /** Something is happening, so the totals are to be sampled for the next few minutes. */
  noteActivity(): Promise<void>;
  /** One row for each step and game. Through a time with no samples, the last one holds. */
  totals(fromMs: number, stepMs: number): SeriesRow<keyof Totals>[];
}

/** All of these methods travel through one RPC method, so that a Ledger's class need not know them. */
function callerOf<Service>({ consoleAt }: AdminPorts, name: string): Caller<Service> {
  return (call) =>
    consoleAt(name)((stub) => {
      const get =
        (_: object, method: string) =>
        (...args: unknown[]): Promise<unknown> =>
          stub.console(method, args);
      return call(new Proxy({}, { get }) as Remote<Service>);
    });
}

export const storeAt = (ports: AdminPorts): Caller<StoreService> => callerOf(ports, STORE_NAME);

export const telemetryAt = (ports: AdminPorts, shard: number): Caller<TelemetryService> =>
  callerOf(ports, `${STORE_NAME}/${shard}`);

export function askEveryShard<Answer>(
  ports: AdminPorts,
  call: (shard: Remote<TelemetryService>) => Promise<Answer>,
): Promise<Answer[]> {
  return Promise.all(Array.from({ length: TELEMETRY_SHARDS }, (_, shard) => telemetryAt(ports, shard)(call)));
}
