// Builds the console's page and its part of the OpenAPI document, as the modules that the Worker serves them from.
import { createHash } from "node:crypto";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { createAdminApi, describeAdminApi } from "../../src/admin/routes/admin-api.ts";
import type { RouteContext } from "../../src/admin/routes/route-context.ts";
import { ROOT } from "../entry-points.js";

const PAGE = join(ROOT, "src/admin/page");

function bundled(file: string): string {
  const settings = { bundle: true, minify: true, write: false, target: "es2022", charset: "ascii" } as const;
  return buildSync({ ...settings, entryPoints: [join(PAGE, file)] }).outputFiles[0]!.text.trim();
}

const sourceOf = (inline: string): string => `'sha256-${createHash("sha256").update(inline).digest("base64")}'`;

function moduleOf(from: string, constants: Record<string, string>): string {
  const lines = Object.entries(constants).map(
    ([name, text]) => `export const ${name}: string = ${JSON.stringify(text)};\n`,
  );
  return `// Written by \`npm run api\` from ${from}. Do not edit it.\n${lines.join("")}`;
}

/** The page is one file. Its policy allows its own script and style, and requests to its own origin, and nothing else. */
function pageModule(): string {
  const [script, style] = [bundled("main.ts"), bundled("style.css")];
  const html = readFileSync(join(PAGE, "index.html"), "utf8")
    .replaceAll("\r\n", "\n")
    .replace('<link rel="stylesheet" href="style.css" />', () => `<style>${style}</style>`)
    .replace('<script src="main.ts"></script>', () => `<script>${script}</script>`);
  const policy = [
    "default-src 'none'",
    `script-src ${sourceOf(script)}`,
    `style-src ${sourceOf(style)}`,
    "connect-src 'self'",
    "img-src data:",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    "require-trusted-types-for 'script'",
    "trusted-types 'none'",
  ];
  return moduleOf("src/admin/page", { PAGE_HTML: html, PAGE_POLICY: policy.join("; ") });
}

function openApiModule(): string {
  // Describing the routes runs none of them, so nothing that they are given is used.
  const api = createAdminApi({}, { ports: { services: {} } } as RouteContext);
  return moduleOf("the console's routes", { OPENAPI_JSON: JSON.stringify(describeAdminApi(api)) });
}

/** Each module's path and source. */
export function consoleModules(): [path: string, source: string][] {
  const folder = join(ROOT, "src/admin/generated");
  return [
    [join(folder, "page.ts"), pageModule()],
    [join(folder, "openapi.ts"), openApiModule()],
  ];
}
