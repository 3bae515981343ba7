// The ports of a Lobby and a Ledger, over a Durable Object's storage and the Workers runtime.
import type { Clock, MatchmakingPorts } from "../matchmaking/ports.ts";
import type { Sql, SqlValue } from "../matchmaking/storage/sql.ts";
import { entropy } from "./entropy.ts";
import { services } from "./stubs.ts";

const clock: Clock = {
  now: () => Date.now(),
  setTimer(delayMs, callback) {
    const timer = setTimeout(callback, delayMs);
    return () => clearTimeout(timer);
  },
};

function sqlOf(storage: DurableObjectStorage): Sql {
  const { sql } = storage;
  return {
    query: <Row>(statement: string, ...values: SqlValue[]) => sql.exec(statement, ...values).toArray() as Row[],
    scan: <Row>(statement: string) => sql.exec(statement) as Iterable<Row>,
    transaction: (work) => storage.transactionSync(work),
    sizeBytes: () => sql.databaseSize,
  };
}

export function matchmakingPorts(storage: DurableObjectStorage): MatchmakingPorts {
  return {
    clock,
    alarm: { get: () => storage.getAlarm(), set: (atMs) => storage.setAlarm(atMs) },
    sql: sqlOf(storage),
    entropy: { uint32: entropy, uuid: () => crypto.randomUUID() },
    log: console,
    services,
  };
}
