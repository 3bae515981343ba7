// How the Worker and the objects reach each other.
import { exports } from "cloudflare:workers";
import type { ConsoleService } from "../admin/extension.ts";
import { fail } from "../core/errors.ts";
import type { HttpMatchService } from "../http/ports.ts";
import { type Place, type Region, WORLD } from "../matchmaking/regions.ts";
import { MATCH_INDEX, PLAYER_INDEX } from "../matchmaking/registry/services.ts";
import { retryingCaller } from "../matchmaking/retrying-caller.ts";
import type { Caller, LedgerService, LobbyService, Remote, Services } from "../matchmaking/services.ts";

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

function callerOf<Service>(className: string, name: string, locationHint?: Region): Caller<Service> {
  function stubOf(): Remote<Service> {
    const namespace = namespaceOf(className);
    return namespace.get(namespace.idFromName(name), locationHint && { locationHint }) as unknown as Remote<Service>;
  }
  return retryingCaller(stubOf, (delayMs) => scheduler.wait(delayMs * (0.5 + Math.random())));
}

/** Cloudflare places an object on its first access: in `region`, or with none near the caller. */
export function matchAt(game: string, code: string, region?: Region): Caller<HttpMatchService> {
  return callerOf("Match", `${game}/${code}`, region);
}

export function lobbyAt(game: string, place: Place): Caller<LobbyService> {
  return callerOf("Lobby", `${game}/${place}`, place === WORLD ? undefined : place);
}

export function ledgerAt(game: string): Caller<LedgerService> {
  return callerOf("Ledger", game);
}

export function consoleAt(name: string): Caller<ConsoleService> {
  return callerOf("Ledger", name);
}

export const services: Services<HttpMatchService> = {
  matchIndexAt: (shard) => callerOf("Lobby", `${MATCH_INDEX}${shard}`),
  playerIndexAt: (shard) => callerOf("Lobby", `${PLAYER_INDEX}${shard}`),
  matchAt,
  lobbyAt,
  ledgerAt,
};
