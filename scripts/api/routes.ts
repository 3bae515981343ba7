// Lists the HTTP routes from the OpenAPI document of a Worker that runs in workerd.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { createTestHarness, experimental_readRawConfig } from "wrangler";
import { OFFLINE_ENV } from "../../src/cli/launcher/offline.js";
import { ENTRY_POINTS, ROOT } from "../entry-points.js";

const WORKER = `
import { defineGame, defineRules } from "edgetick";
import { createAdmin } from "edgetick/admin";
import { createServer } from "edgetick/server";
const server = createServer({ admin: createAdmin(), games: [defineRules(defineGame({ name: "game", seats: { min: 1, max: 1 }, state: {} }), {})] });
export default server.app;
export const { Match, Lobby, Ledger } = server;
`;

interface Schema {
  readonly $ref?: string;
  readonly type?: string | string[];
  readonly enum?: unknown[];
  readonly anyOf?: Schema[];
  readonly oneOf?: Schema[];
  readonly allOf?: Schema[];
  readonly items?: Schema;
  readonly properties?: Record<string, Schema>;
  readonly additionalProperties?: Schema | boolean;
  readonly required?: string[];
}

interface Body {
  readonly content?: Record<string, { schema?: Schema }>;
}

interface Operation {
  readonly security?: object[];
  readonly parameters?: { name: string; in: string; required?: boolean; schema: Schema }[];
  readonly requestBody?: Body;
  readonly responses: Record<string, Body>;
}

interface Document {
  readonly paths: Record<string, Record<string, Operation>>;
  readonly components?: { schemas?: Record<string, Schema> };
}

const LIMITS = ["minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems", "pattern", "default"];

function typeText(schema: Schema): string {
  const { $ref, type = "unknown", allOf, items = {}, properties, additionalProperties, required = [] } = schema;
  if ($ref) return $ref.split("/").at(-1)!;
  const choices = schema.enum?.map((value) => JSON.stringify(value)) ?? (schema.anyOf ?? schema.oneOf)?.map(typeText);
  if (choices ?? allOf) return choices?.join(" | ") ?? allOf!.map((part) => `(${typeText(part)})`).join(" & ");

  const members = Object.entries(properties ?? {}).map(
    ([name, member]) => `${name}${required.includes(name) ? "" : "?"}: ${typeText(member)}`,
  );
  if (typeof additionalProperties === "object") members.push(`[key]: ${typeText(additionalProperties)}`);
  const spelt: Record<string, () => string> = {
    object: () => `{ ${members.join(", ")} }`,
    array: () => `Array<${typeText(items)}>`,
  };
  const limits = Object.entries(schema).filter(([name]) => LIMITS.includes(name));
  const suffix = limits.map(([name, value]) => `${name} ${JSON.stringify(value)}`).join(", ");
  return (
    [type]
      .flat()
      .map((each) => spelt[each]?.() ?? each)
      .join(" | ") + (suffix && ` (${suffix})`)
  );
}

function bodyText({ content = {} }: Body): string {
  const texts = Object.entries(content).map(([media, { schema = {} }]) =>
    media === "application/json" ? typeText(schema) : media,
  );
  return texts.join(", ") || "no body";
}

function operationLines({ security = [], parameters = [], requestBody, responses }: Operation): string[] {
  return [
    ...security.map((scheme) => `auth: ${Object.keys(scheme).join(", ") || "none"}`),
    ...parameters.map((each) => `${each.in} ${each.name}${each.required ? "" : "?"}: ${typeText(each.schema)}`),
    ...(requestBody ? [`body: ${bodyText(requestBody)}`] : []),
    ...Object.entries(responses).map(([status, body]) => `${status}: ${bodyText(body)}`),
  ];
}

async function fetchDocument(folder: string, path: string): Promise<Document> {
  Object.assign(process.env, OFFLINE_ENV);
  const main = join(folder, "worker.js");
  writeFileSync(main, WORKER);
  const { rawConfig } = experimental_readRawConfig({ config: join(ROOT, "wrangler.toml") });
  const config = { ...rawConfig, main, alias: ENTRY_POINTS, tsconfig: undefined, build: undefined, assets: undefined };
  const harness = createTestHarness({ root: folder, workers: [{ config }] });
  try {
    const response = await fetch(new URL(path, (await harness.listen()).url));
    if (!response.ok) throw new Error(`${path} answered ${response.status}: ${await response.text()}`);
    return (await response.json()) as Document;
  } finally {
    await harness.close();
  }
}

/** `folder` is for scratch files. */
export async function listRoutes(folder: string): Promise<string> {
  const documentPath = "/v1/openapi.json";
  const { paths, components } = await fetchDocument(folder, documentPath);
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, each]) =>
      [`${path} ${method.toUpperCase()}`, ...operationLines(each)].join("\n  "),
    ),
  );
  const schemas = Object.entries(components?.schemas ?? {}).map(([name, schema]) => `${name} = ${typeText(schema)}`);
  return `${[...[...routes, `${documentPath} GET`].sort(), ...schemas.sort()].join("\n\n")}\n`;
}
