import { fail } from "../core/errors.ts";
import type { DeclaredEnv } from "../core/game/backend.ts";
import { refuseUnknownSettings } from "../core/game/unknown-settings.ts";
import type { Config } from "../http/config.ts";
import type { Admin, AdminOptions } from "../http/options.ts";
import { MATCH_CLOCK } from "../http/real-clock.ts";
import type { AdminExtension, AdminPorts, InstalledAdmin } from "./extension.ts";
import { OPENAPI_JSON } from "./generated/openapi.ts";
import { ConsoleStore } from "./logs/console-store.ts";
import { TelemetryShard } from "./logs/telemetry-shard.ts";
import { createAdminApi } from "./routes/admin-api.ts";
import { type Report, STORE_NAME, TELEMETRY_SHARDS, askEveryShard, storeAt, telemetryAt } from "./services.ts";
import { Telemetry } from "./telemetry.ts";

const DAY_MS = 86_400_000;

interface Document {
  readonly paths: object;
  readonly components: Record<string, object>;
}

function withConsoleRoutes(json: string): string {
  const [document, own] = [json, OPENAPI_JSON].map((text) => JSON.parse(text) as Document) as [Document, Document];
  Object.assign(document.paths, own.paths);
  for (const [kind, parts] of Object.entries(own.components))
    document.components[kind] = { ...parts, ...document.components[kind] };
  return JSON.stringify(document);
}

function observers({ games, match }: Config, ports: AdminPorts): Pick<InstalledAdmin, "observe" | "hookFailed"> {
  function send(report: Report): void {
    const call = telemetryAt(ports, Math.floor(Math.random() * TELEMETRY_SHARDS));
    call((shard) => shard.report(report)).catch((error: unknown) =>
      console.warn(`${report.game}: a report to the console was lost.`, error),
    );
  }
  const telemetryPorts = { clock: MATCH_CLOCK, random: Math.random, send };
  const byGame = new Map(
    Array.from(games.keys(), (game) => [game, new Telemetry(game, match.replayKeepMs / DAY_MS, telemetryPorts)]),
  );
  return {
    observe: (game, platform, authority) => byGame.get(game)!.observe(platform, authority),
    hookFailed: (event, name) => byGame.get(event.game)!.countError(event, [name]),
  };
}

function objects({ games }: Config, ports: AdminPorts): InstalledAdmin["open"] {
  return (name, own) => {
    const object =
      name !== STORE_NAME ? new TelemetryShard(own, storeAt(ports)) : new ConsoleStore([...games.keys()], own);
    const methods = object as unknown as Record<string, (...args: unknown[]) => unknown>;
    return {
      console: async (method, args) => methods[method]!(...args),
      alarm: async () => (object instanceof ConsoleStore ? object.alarm() : undefined),
    };
  };
}

function checkOptions(options: AdminOptions): void {
  const need = (holds: boolean, problem: string): unknown => holds || fail("bad_config", `createAdmin: ${problem}.`);
  need(typeof options === "object" && options !== null, "its argument must be an object");
  refuseUnknownSettings("bad_config", options, ["secret", "authorize"], (key) => `createAdmin has no "${key}"`);
  const { secret, authorize } = options;
  need(
    !secret || typeof secret === "function",
    "secret must be a function such as (env) => env.ADMIN_SECRET, so that no file holds the secret",
  );
  need(!authorize || typeof authorize === "function", "authorize must be a function");
  need(!secret || !authorize, "give secret or authorize, not both");
}

/**
 * Makes the operator's console, which the Worker serves at `/admin`. By default its secret is `env.ADMIN_SECRET`, and
 * without that it refuses every request.
 *
 * @example
 * const server = createServer({ games: [rules], admin: createAdmin() });
 */
export function createAdmin<Env = DeclaredEnv<unknown>>(options: AdminOptions<Env> = {}): Admin<Env> {
  const erased = options as AdminOptions;
  checkOptions(erased);
  const admin: AdminExtension = {
    install: (config, ports, operations) => ({
      routes: createAdminApi(erased, { config, ports, operations }),
      describe: withConsoleRoutes,
      ...observers(config, ports),
      open: objects(config, ports),
      async forget(player, names) {
        await storeAt(ports)((store) => store.forget(player, names));
        await askEveryShard(ports, (shard) => shard.forget([player, ...names]));
      },
    }),
  };
  return admin;
}
