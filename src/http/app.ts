import { OpenAPIHono, createRoute } from "@hono/zod-openapi";
import { type Context, Hono } from "hono";
import { bodyLimit } from "hono/body-limit";
import { TrieRouter } from "hono/router/trie-router";
import { EdgetickError, fail } from "../core/errors.ts";
import type { Config } from "./config.ts";
import { answers } from "./describe.ts";
import { errorResponse } from "./errors.ts";
import { addMatchRoutes } from "./match-routes.ts";
import { OPENAPI_JSON } from "./openapi-document.ts";
import { addPeerRoutes } from "./peer-routes.ts";
import { addPlayerRoutes } from "./player-routes.ts";
import type { HttpPorts } from "./ports.ts";
import { addQueueRoutes } from "./queue-routes.ts";
import { RequestGuard } from "./request-guard.ts";
import { healthAnswer } from "./schemas.ts";

const DOCUMENT = "/v1/openapi.json";
/** Middleware applies only to these paths, so an author's own routes are left alone, even under /v1. */
const OWN_PATHS = [DOCUMENT, "/v1/guests", "/v1/codes/*", "/v1/games/*"];

const health = createRoute({
  method: "get",
  path: "/health",
  operationId: "health",
  summary: "Check that the Worker runs and exports its three classes",
  responses: answers("All is well.", healthAnswer),
});

/** The console's routes, in a server that has one. */
export interface ExtraRoutes {
  readonly routes: OpenAPIHono;
  /** Adds them to an OpenAPI document. */
  describe(json: string): string;
}

export function noRoute(c: Context): Response {
  return errorResponse(
    new EdgetickError("not_found", `Nothing answers ${c.req.method} here. ${DOCUMENT} lists the routes.`),
    c,
  );
}

/** An app whose refusals all have the API's one shape. */
export function newApi(): OpenAPIHono {
  const api = new OpenAPIHono({
    defaultHook(result) {
      if (result.success) return;
      const { path, message } = result.error.issues[0]!;
      fail("bad_request", `${path.map(String).join(".").slice(0, 100) || "The body"}: ${message.slice(0, 200)}.`);
    },
  });
  api.onError(errorResponse);
  return api;
}

function createApi(config: Config, ports: HttpPorts, extra?: ExtraRoutes): OpenAPIHono {
  const api = newApi();
  const guard = new RequestGuard(config, ports);
  const { bodyBytes } = config.limits;
  const limitBody = bodyLimit({
    maxSize: bodyBytes,
    onError: () => fail("too_large", `The body is over ${bodyBytes} bytes.`),
  });
  for (const path of [health.path, ...OWN_PATHS]) api.use(path, guard.origins());
  for (const path of OWN_PATHS) {
    api.use(path, (c, next) => {
      ports.checkServices();
      guard.countRequest(c);
      // No answer may be cached: each holds credentials or changes quickly.
      c.header("Cache-Control", "no-store");
      return limitBody(c, next);
    });
  }

  api.openapi(health, (c) => {
    ports.checkServices();
    return c.json({ ok: true as const, status: "ok" as const }, 200);
  });
  addPlayerRoutes(api, guard, ports);
  addMatchRoutes(api, guard, ports, [...config.games.keys()]);
  addQueueRoutes(api, guard, ports);
  addPeerRoutes(api, guard, ports, config.iceServers);
  api.get(DOCUMENT, (c) => {
    // The address includes any prefix under which the author mounted the app.
    const servers = [{ url: new URL("..", c.req.url).href.replace(/\/$/, "") }];
    const json = OPENAPI_JSON.replace('"servers":[]', () => `"servers":${JSON.stringify(servers)}`);
    return c.body(extra?.describe(json) ?? json, 200, { "Content-Type": "application/json" });
  });
  api.all("/v1/games/*", noRoute);
  return api;
}

/**
 * Builds the OpenAPI document from the routes. That takes more CPU than the free plan gives a request, so `npm run api`
 * runs it and stores the result in openapi-document.ts. The document is the same for every `config`.
 */
export function describeApi(config: Config, ports: HttpPorts): object {
  const api = createApi(config, ports);
  api.openAPIRegistry.registerComponent("securitySchemes", "bearer", { type: "http", scheme: "bearer" });
  return api.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "edgetick", version: "1" }, servers: [] });
}

/** Mounts the API in a plain Hono app. An author can replace that app's error handlers without affecting the API's. */
export function createApp<Env extends object>(
  config: Config,
  ports: HttpPorts,
  extra?: ExtraRoutes,
): Hono<{ Bindings: Env }> {
  // The default router compiles its routes during the first request, which counts against that request's CPU limit.
  const app = new Hono<{ Bindings: Env }>({ router: new TrieRouter() });
  app.route("/", createApi(config, ports, extra));
  if (extra) app.route("/", extra.routes);
  app.notFound(noRoute);
  return app;
}
