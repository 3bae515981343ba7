// A Durable Object's clock, storage, alarm and sockets, as the ports that a match runs on.
import { messageOf } from "../core/errors.ts";
import { SEGMENT_PREFIX, lastSegmentOf } from "../core/formats/rows.ts";
import { recoveryRows } from "../core/formats/stored-match.ts";
import { MATCH_CLOCK } from "../http/real-clock.ts";
import type { Write } from "../match/ports.ts";
import type { Place } from "../matchmaking/regions.ts";
import type { BackendGate } from "../runtime/backend-gate.ts";
import type { ObjectPlatform } from "./lifecycle/durable-match.ts";
import type { HibernatableSocket } from "./lifecycle/hibernatable-sockets.ts";
import { registryOf } from "./matchmaking-ports.ts";
import type { ReplayRows } from "./replay-rows.ts";
import { ledgerAt, lobbyAt } from "./stubs.ts";

/** The platform's limit for one put or delete. */
const MAX_KEYS_PER_CALL = 128;
/** The WebSocket standard's limit. */
const MAX_REASON_BYTES = 123;
/** Without this, every message would wait for the write before it to be confirmed. */
const UNCONFIRMED = { allowUnconfirmed: true };
/** Holds the name of a match's game. The Authority does not write this row. */
const GAME_KEY = "game";

export function closeSocket(socket: WebSocket, code: number, message: string): void {
  const { read } = new TextEncoder().encodeInto(message, new Uint8Array(MAX_REASON_BYTES));
  try {
    socket.close(code, message.slice(0, read));
  } catch {
    // It was closed already.
  }
}

export function hibernatable(ctx: DurableObjectState, socket: WebSocket, id: string): HibernatableSocket {
  return {
    id,
    send(data) {
      try {
        socket.send(data);
      } catch {
        // The socket has closed, and its close event is on the way.
      }
    },
    close: (code, reason) => closeSocket(socket, code, reason),
    readAttachment: () => socket.deserializeAttachment(),
    writeAttachment: (attachment) => socket.serializeAttachment(attachment),
    lastPingMs: () => ctx.getWebSocketAutoResponseTimestamp(socket)?.getTime() ?? null,
  };
}

/** Undefined when the object holds no match. */
export function storedGameOf({ storage }: DurableObjectState): Promise<string | undefined> {
  return storage.get<string>(GAME_KEY);
}

/** The rows of the last segment and its keyframe. */
export function lastSegmentRowsOf({ storage: { kv } }: DurableObjectState): Map<string, Uint8Array> {
  const last = new Map(kv.list<Uint8Array>({ prefix: SEGMENT_PREFIX, reverse: true, limit: 1 }));
  return recoveryRows({ get: (key) => last.get(key) ?? kv.get<Uint8Array>(key) }, lastSegmentOf(last.keys()));
}

function inCalls<Item>(items: readonly Item[]): Item[][] {
  const count = Math.ceil(items.length / MAX_KEYS_PER_CALL);
  return Array.from({ length: count }, (_, call) =>
    items.slice(call * MAX_KEYS_PER_CALL, (call + 1) * MAX_KEYS_PER_CALL),
  );
}

/** `label` gives the match's name for the log. A new match's first write also stores its game's name. */
export function platformOf(
  ctx: DurableObjectState,
  game: string,
  isNew: boolean,
  label: () => string,
  gate: BackendGate,
  replayRows: ReplayRows,
): ObjectPlatform {
  const { storage } = ctx;
  let isGameStored = !isNew;

  /** After a failed write, memory is ahead of storage. Resetting the object brings both back to the last good write. */
  function resetOnFailure(write: Promise<unknown>): void {
    write.catch((error: unknown) => {
      console.error(`${label()} could not be stored, and is restarting.`, error);
      ctx.abort(`A write failed: ${messageOf(error)}`);
    });
  }

  /** No await comes between these calls, so they are one transaction. */
  function write({ put, delete: replaced, deleteBefore }: Write, onStored: () => void): void {
    const stale = deleteBefore ? [...replaced, ...replayRows.takeKeysBefore(deleteBefore)] : replaced;
    const rows: [string, unknown][] = [...put];
    if (!isGameStored) rows.push([GAME_KEY, game]);
    isGameStored = true;
    const calls = [
      ...inCalls(stale).map((keys) => storage.delete(keys, UNCONFIRMED)),
      ...inCalls(rows).map((some) => storage.put(Object.fromEntries(some), UNCONFIRMED)),
    ];
    resetOnFailure(Promise.all([...calls, storage.sync()]).then(onStored));
  }

  return {
    clock: MATCH_CLOCK,
    storage: { write, erase: () => resetOnFailure(Promise.all([storage.deleteAlarm(), storage.deleteAll()])) },
    setAlarm: (atMs) =>
      resetOnFailure(atMs === null ? storage.deleteAlarm(UNCONFIRMED) : storage.setAlarm(atMs, UNCONFIRMED)),
    services: {
      registry: registryOf(game),
      publishListing(listing, { region, public: isPublic }, onLost) {
        const call = lobbyAt(game, region as Place)((lobby) => lobby.hear(listing, isPublic));
        call.catch((error: unknown) => {
          console.warn(`${label()} could not update its listing, and will try again.`, error);
          onLost();
        });
      },
      deliverReport(report, onDelivered, createdAtMs) {
        ledgerAt(game)((ledger) => ledger.record(report, createdAtMs)).then(onDelivered, (error: unknown) =>
          console.warn(`${label()} could not report its result, and will try again.`, error),
        );
      },
      callBackend: (call, onSettled) => void gate.call(call).then(onSettled),
      log: (line) => console.error(line),
      crashed: (error) => console.error(`${label()} failed, and will be restored from storage.`, error),
    },
  };
}
