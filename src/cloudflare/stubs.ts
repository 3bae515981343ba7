// How the Worker and the objects reach each other.
import { exports } from "cloudflare:workers";
import { EdgetickError, fail } from "../core/errors.ts";
import { type Place, type Region, WORLD } from "../matchmaking/regions.ts";
import type { LedgerObject } from "./ledger-object.ts";
import type { LobbyObject } from "./lobby-object.ts";
import type { MatchObject } from "./match-object.ts";

/** A restart takes well under a second, and every call here is safe to repeat. */
const RETRY_DELAYS_MS = [50, 200, 600];
/** No game can have this name. */
export const IDENTITY_LEDGER = "/identity";

function namespaceOf(className: string): DurableObjectNamespace {
  const namespace = (exports as Record<string, DurableObjectNamespace | undefined> | undefined)?.[className];
  // A class that is exported and not declared gets a stand-in here, which is a function of another kind.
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

type Remote<Target> = {
  readonly [Name in keyof Target]: Target[Name] extends (...args: infer Args) => infer Answer
    ? (...args: Args) => Promise<Awaited<Answer>>
    : never;
};

/** Runs one call on an object, and again on a fresh stub if the object restarted under it. */
export type Caller<Target> = <Answer>(call: (target: Remote<Target>) => Promise<Answer>) => Promise<Answer>;

function callerOf<Target>(className: string, name: string, locationHint?: Region): Caller<Target> {
  return async (call) => {
    for (let attempt = 0; ; attempt++) {
      const namespace = namespaceOf(className);
      try {
        return await call(
          namespace.get(namespace.idFromName(name), locationHint && { locationHint }) as unknown as Remote<Target>,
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

/** Only an object's first access places it, so whoever makes a match gives its players' region. */
export function matchAt(game: string, code: string, region?: Region): Caller<MatchObject> {
  return callerOf("Match", `${game}/${code}`, region);
}

export function lobbyAt(game: string, place: Place): Caller<LobbyObject> {
  return callerOf("Lobby", `${game}/${place}`, place === WORLD ? undefined : place);
}

export function ledgerAt(game: string): Caller<LedgerObject> {
  return callerOf("Ledger", game);
}
