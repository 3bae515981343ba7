// How the Worker and the objects reach each other.
import { exports } from "cloudflare:workers";
import { EdgetickError, fail } from "../core/errors.ts";
import type { HttpMatchService } from "../http/ports.ts";
import { type Place, type Region, WORLD } from "../matchmaking/regions.ts";
import type { Caller, LedgerService, LobbyService, Remote, Services } from "../matchmaking/services.ts";

/** The waits before each retry. A restart takes well under a second, and every call is safe to repeat. */
const RETRY_DELAYS_MS = [50, 200, 600];

function namespaceOf(className: string): DurableObjectNamespace {
  const namespace = (exports as Record<string, DurableObjectNamespace | undefined> | undefined)?.[className];
  // A class that is exported but not declared as a Durable Object appears as a LoopbackServiceStub.
  if (namespace && "idFromName" in namespace && namespace.constructor?.name !== "LoopbackServiceStub") return namespace;
  return fail(
    "misconfigured",
    `The Worker has no Durable Object "${className}". Add \`export const { Match, Lobby, Ledger } = server;\` to its main file, ` +
      `and [exports.${className}] with type = "durable-object" and storage = "sqlite" to wrangler.toml.`,
  );
}

/** Throws "misconfigured" unless all three classes can be reached. */
export function checkExports(): void {
  for (const className of ["Match", "Lobby", "Ledger"]) namespaceOf(className);
}

/** Each retry takes a fresh stub, since a stub stays broken once its object has restarted. */
function callerOf<Service>(className: string, name: string, locationHint?: Region): Caller<Service> {
  return async (call) => {
    for (let attempt = 0; ; attempt++) {
      const namespace = namespaceOf(className);
      try {
        return await call(
          namespace.get(namespace.idFromName(name), locationHint && { locationHint }) as unknown as Remote<Service>,
        );
      } catch (error) {
        const { retryable, durableObjectReset, overloaded } = (error ?? {}) as Record<string, unknown>;
        const delayMs = RETRY_DELAYS_MS[attempt];
        if (!retryable && !durableObjectReset && !overloaded) throw error;
        if (overloaded || delayMs === undefined) {
          throw new EdgetickError("busy", "The server is busy. Try again shortly.", { cause: error });
        }
        await scheduler.wait(delayMs * (0.5 + Math.random()));
      }
    }
  };
}

/** Cloudflare places an object on its first access, so whoever makes a match passes its players' region. */
export function matchAt(game: string, code: string, region?: Region): Caller<HttpMatchService> {
  return callerOf("Match", `${game}/${code}`, region);
}

export function lobbyAt(game: string, place: Place): Caller<LobbyService> {
  return callerOf("Lobby", `${game}/${place}`, place === WORLD ? undefined : place);
}

export function ledgerAt(game: string): Caller<LedgerService> {
  return callerOf("Ledger", game);
}

export const services: Services<HttpMatchService> = { matchAt, lobbyAt, ledgerAt };
