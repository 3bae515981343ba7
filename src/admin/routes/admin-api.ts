// The console's page and routes, behind one check.
import { type OpenAPIHono, createRoute } from "@hono/zod-openapi";
import type { Context, MiddlewareHandler } from "hono";
import { bodyLimit } from "hono/body-limit";
import { fail } from "../../core/errors.ts";
import { newApi, noRoute } from "../../http/app.ts";
import { REFUSED } from "../../http/describe.ts";
import type { AdminOptions } from "../../http/options.ts";
import { Credential, isSameOrigin } from "../credential.ts";
import { PAGE_HTML, PAGE_POLICY } from "../generated/page.ts";
import { addMatchRoutes } from "./match-routes.ts";
import { addOverviewRoutes } from "./overview-routes.ts";
import { addPlayerRoutes } from "./player-routes.ts";
import { FOR_OPERATORS, OPERATOR, type RouteContext } from "./route-context.ts";

const ROUTES = "/v1/admin/*";
/** Room for a large signal. */
const MAX_BODY_BYTES = 256 * 1024;
const HEADERS = {
  "Cache-Control": "no-store",
  "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'",
  "Cross-Origin-Opener-Policy": "same-origin",
  "Cross-Origin-Resource-Policy": "same-origin",
  "Referrer-Policy": "same-origin",
  "X-Content-Type-Options": "nosniff",
  "X-Frame-Options": "DENY",
};
const HTML = { "text/html": { schema: { type: "string" as const } } };

const page = createRoute({
  ...FOR_OPERATORS,
  method: "get",
  path: "/admin",
  operationId: "adminPage",
  summary: "Open the console",
  responses: {
    200: { description: "The page.", content: HTML },
    401: { description: "The same page, which holds no data and asks for the secret.", content: HTML },
    default: REFUSED,
  },
});

function addHeaders(c: Context): void {
  for (const [name, value] of Object.entries(HEADERS)) c.header(name, value);
}

export function createAdminApi(options: AdminOptions, parts: Omit<RouteContext, "api">): OpenAPIHono {
  const api = newApi();
  const credential = new Credential(options, parts.ports.addressOf);

  const checkOperator: MiddlewareHandler = async (c, next) => {
    addHeaders(c);
    if (!isSameOrigin(c)) fail("bad_origin", "Only the console's own page may use its routes.");
    const operator = await credential.operatorOf(c);
    c.set(OPERATOR, operator ?? fail("unauthorized", "This route needs an operator's credential."));
    parts.ports.checkServices();
    await next();
  };
  const onError = (): never => fail("too_large", `The body is over ${MAX_BODY_BYTES} bytes.`);
  api.use(ROUTES, checkOperator, bodyLimit({ maxSize: MAX_BODY_BYTES, onError }));

  api.openapi(page, async (c) => {
    addHeaders(c);
    const isOperator = (await credential.operatorOf(c)) !== null;
    c.header("Content-Security-Policy", PAGE_POLICY);
    if (!isOperator) c.header("WWW-Authenticate", "Bearer");
    return c.html(PAGE_HTML, isOperator ? 200 : 401);
  });
  api.get("/admin/", (c) => c.redirect("../admin"));
  for (const addRoutes of [addOverviewRoutes, addMatchRoutes, addPlayerRoutes]) addRoutes({ ...parts, api });
  api.all(ROUTES, noRoute);
  return api;
}

/** The console's part of the OpenAPI document. `npm run api` stores it, as it does the rest. */
export function describeAdminApi(api: OpenAPIHono): object {
  const scheme = {
    type: "http",
    scheme: "bearer",
    description: "The console's secret, or what authorize takes.",
  } as const;
  api.openAPIRegistry.registerComponent("securitySchemes", "operator", scheme);
  const { paths, components } = api.getOpenAPI31Document({ openapi: "3.1.0", info: { title: "", version: "" } });
  return { paths, components };
}
