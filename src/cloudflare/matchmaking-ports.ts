// The ports of a Lobby and a Ledger, over a Durable Object's storage and the Workers runtime.
import { REAL_CLOCK } from "../http/real-clock.ts";
import type { MatchmakingPorts } from "../matchmaking/ports.ts";
import { RegistryClient } from "../matchmaking/registry/registry-client.ts";
import type { Sql, SqlValue } from "../matchmaking/storage/sql.ts";
import { entropy } from "./entropy.ts";
import { services } from "./stubs.ts";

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
    clock: REAL_CLOCK,
    alarm: { get: () => storage.getAlarm(), set: (atMs) => storage.setAlarm(atMs) },
    sql: sqlOf(storage),
    entropy: { uint32: entropy, uuid: () => crypto.randomUUID() },
    log: console,
    services,
  };
}

export function registryOf(game: string): RegistryClient {
  return new RegistryClient(game, { clock: REAL_CLOCK, services, log: console });
}
