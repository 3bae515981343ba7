// Builds the OpenAPI document ahead of time, as the module that the Worker serves it from.
import { join } from "node:path";
import { describeApi } from "../../src/http/app.ts";
import { configure } from "../../src/http/config.ts";
import type { HttpPorts } from "../../src/http/ports.ts";
import { defineGame, defineRules } from "../../src/index.ts";
import { ROOT } from "../entry-points.js";

export const OPENAPI_MODULE_PATH = join(ROOT, "src/http/openapi-document.ts");

/** The module's source. It holds one string, which costs a Worker's start-up next to nothing. */
export function openApiModule(): string {
  const games = [defineRules(defineGame({ name: "game", seats: { min: 1, max: 1 }, state: {} }), {})];
  // Describing the routes runs none of them, so no port is called.
  const json = JSON.stringify(describeApi(configure({ games }, Math.random), { services: {} } as HttpPorts));
  const literal = `'${json.replace(/['\\]/g, "\\$&")}'`;
  return `// Written by \`npm run api\` from the routes. Do not edit it.\nexport const OPENAPI_JSON: string =\n  ${literal};\n`;
}
