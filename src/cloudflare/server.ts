import type { DurableObject } from "cloudflare:workers";
import type { Hono } from "hono";
import type { AdminExtension } from "../admin/extension.ts";
import type { DeclaredEnv } from "../core/game/backend.ts";
import { createApp } from "../http/app.ts";
import { configure } from "../http/config.ts";
import { Identities } from "../http/identity.ts";
import { type Operations, createOperations } from "../http/operations/operations.ts";
import type { Account, ServerOptions } from "../http/options.ts";
import type { HttpPorts } from "../http/ports.ts";
import { type Whereabouts, nearestRegion } from "../matchmaking/regions.ts";
import { entropy } from "./entropy.ts";
import { LedgerObject } from "./ledger-object.ts";
import { LobbyObject } from "./lobby-object.ts";
import { MatchObject } from "./match-object.ts";
import { restartIfReloaded } from "./restart.ts";
import { checkExports, consoleAt, services } from "./stubs.ts";

const HTTP_PORTS: HttpPorts = {
  services,
  checkServices: checkExports,
  entropy,
  addressOf: (request) => request.headers.get("cf-connecting-ip") ?? "",
  regionOf: (request) => nearestRegion(request.cf as Whereabouts | undefined),
};

type ObjectClass<Env> = new (ctx: DurableObjectState, env: Env) => DurableObject<Env>;

/** With no type argument it is any server, whatever its bindings. */
// oxlint-disable-next-line typescript/no-explicit-any
export interface Server<Env extends object = any> extends Operations {
  /** Serves `/health` and `/v1/*`. Export it, add routes to it, or mount it in your own app. */
  readonly app: Hono<{ Bindings: Env }>;
  /**
   * The guest or account whose token a request to one of your own routes carries, as `Authorization: Bearer`.
   * Null if it has no valid token. The page gets its token from `client.token()`.
   *
   * @example
   * const player = await server.identify(c.req.raw, c.env);
   */
  identify(request: Request, env: Env): Promise<Account | null>;
  readonly Match: ObjectClass<Env>;
  readonly Lobby: ObjectClass<Env>;
  readonly Ledger: ObjectClass<Env>;
}

/**
 * Hosts games on Cloudflare Workers. It throws at start-up if a setting is wrong.
 *
 * @example
 * const server = createServer({ games: [rules] });
 * export default server.app;
 * export const { Match, Lobby, Ledger } = server;
 */
export function createServer<Env extends object = DeclaredEnv<object>>(options: ServerOptions<Env>): Server<Env> {
  const config = configure(options as ServerOptions, entropy);
  const operations: Operations = createOperations(config, HTTP_PORTS, async (player, names) =>
    admin?.forget(player, names),
  );
  const admin = (options.admin as AdminExtension | undefined)?.install(
    config,
    { ...HTTP_PORTS, consoleAt },
    operations,
  );
  const identities = new Identities(config, services);
  return {
    ...operations,
    identify: (request, env) => identities.find(request, env),
    app: createApp<Env>(config, HTTP_PORTS, admin),
    Match: class Match extends MatchObject<Env> {
      constructor(ctx: DurableObjectState, env: Env) {
        super(restartIfReloaded(ctx), env, config, admin);
      }
    },
    Lobby: class Lobby extends LobbyObject<Env> {
      constructor(ctx: DurableObjectState, env: Env) {
        super(restartIfReloaded(ctx), env, config);
      }
    },
    Ledger: class Ledger extends LedgerObject<Env> {
      constructor(ctx: DurableObjectState, env: Env) {
        super(restartIfReloaded(ctx), env, config, admin);
      }
    },
  };
}
