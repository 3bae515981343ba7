// Reads a project's wrangler configuration, and turns it into the few fields that workerd takes.
import { readFileSync } from "node:fs";
import { basename } from "node:path";
import { parseEnv } from "node:util";
import { fail, messageOf } from "../../core/errors.ts";
import { LOCAL_SECRET_NAME } from "../launcher/local-console.js";
import { parseConfig } from "../worker-config.ts";
import type { ServeOptions } from "./options.ts";

export interface Database {
  readonly binding: string;
  readonly database_name?: string;
  readonly migrations_dir?: string;
  readonly migrations_pattern?: string;
  readonly migrations_table?: string;
}

export interface Settings {
  readonly main?: string;
  readonly compatibility_date?: string;
  readonly compatibility_flags?: readonly string[];
  readonly vars?: Readonly<Record<string, unknown>>;
  readonly secrets?: { readonly required?: readonly string[] };
  readonly assets?: { readonly directory?: string };
  readonly exports?: object;
  readonly migrations?: readonly object[];
  readonly durable_objects?: {
    readonly bindings?: readonly { readonly name: string; readonly script_name?: string }[];
  };
  readonly d1_databases?: readonly Database[];
  readonly kv_namespaces?: readonly { readonly binding: string }[];
  readonly r2_buckets?: readonly { readonly binding: string; readonly bucket_name?: string }[];
  readonly queues?: object;
  readonly triggers?: { readonly crons?: readonly string[] };
  readonly env?: Readonly<Record<string, Settings>>;
}

/** workerd names the objects' folders after the Worker. A fixed name keeps the data when a project is renamed. */
const WORKER_NAME = "game";
/** What an environment takes from the top level. It inherits no variable, and no binding but its assets. */
const INHERITED = ["main", "compatibility_date", "compatibility_flags", "assets", "exports", "migrations", "triggers"];
const PROVIDED = ["vars", "assets", "durable_objects", "d1_databases", "kv_namespaces", "r2_buckets", "queues"];
/** These have a binding's name under `name`. All other kinds have it under `binding`. */
const BOUND_BY_NAME = ["send_email", "ratelimits", "logfwdr", "unsafe"];

/** The settings of one environment, or with none of the top level. */
export function readSettings(path: string, name?: string): Settings {
  let all: Settings;
  try {
    all = parseConfig(path) as Settings;
  } catch (error) {
    return fail("misconfigured", `Cannot read ${basename(path)}: ${messageOf(error)}`);
  }
  const { env = {}, ...top } = all;
  if (name === undefined) return top;
  if (!Object.hasOwn(env, name)) {
    const known = Object.keys(env).join(", ") || "none";
    fail("misconfigured", `${basename(path)} has no environment "${name}". It has ${known}.`);
  }
  return { ...Object.fromEntries(Object.entries(top).filter(([key]) => INHERITED.includes(key))), ...env[name] };
}

function valuesUnder(key: string, value: unknown): string[] {
  if (typeof value !== "object" || value === null) return [];
  const own = (value as Record<string, unknown>)[key];
  return typeof own === "string" ? [own] : Object.values(value).flatMap((part) => valuesUnder(key, part));
}

/** Throws if the Worker has a binding that only Cloudflare has, so that it does not fail later, in a player's request. */
export function checkBindings(settings: Settings): void {
  const missing = Object.entries(settings)
    .filter(([kind]) => !PROVIDED.includes(kind) && kind !== "previews")
    .flatMap(([kind, value]) =>
      valuesUnder(BOUND_BY_NAME.includes(kind) ? "name" : "binding", value).map((name) => `${name} (${kind})`),
    );
  for (const { name, script_name: script } of settings.durable_objects?.bindings ?? [])
    if (script) missing.push(`${name} (a Durable Object of the Worker "${script}")`);
  if (missing.length === 0) return;
  fail(
    "misconfigured",
    `edgetick serve cannot provide ${missing.join(", ")}.\nIt has D1, KV, R2, queues, cron triggers and static files. ` +
      "Remove the other bindings, or add an environment without them and pass --env.",
  );
}

function readSecrets(path: string): object {
  try {
    // TextDecoder drops a byte order mark, which would otherwise be part of the first name.
    const text = new TextDecoder().decode(readFileSync(path));
    return text.trimStart().startsWith("{") ? (JSON.parse(text) as object) : parseEnv(text);
  } catch (error) {
    // JSON's errors quote the text, which is secret.
    const reason = error instanceof SyntaxError ? "It starts with { but is not JSON." : messageOf(error);
    return fail("bad_file", `Cannot read the secrets in ${path}. ${reason}`);
  }
}

/** The Worker's variables. A later source replaces an earlier one. */
export function variablesOf({ vars, secrets }: Settings, options: ServeOptions): Record<string, unknown> {
  const required = secrets?.required ?? [];
  const variables: Record<string, unknown> = {
    ...vars,
    ...Object.fromEntries(Object.entries(process.env).filter(([name]) => required.includes(name))),
    ...(options.secrets !== undefined && readSecrets(options.secrets)),
    ...options.var,
  };
  // It opens the console to loopback, and behind a proxy every client may seem to come from there.
  delete variables[LOCAL_SECRET_NAME];
  const absent = required.filter((name) => !Object.hasOwn(variables, name));
  if (absent.length > 0)
    fail("misconfigured", `The Worker requires ${absent.join(", ")}. Set each in the environment, or pass --secrets.`);
  return variables;
}

/** The configuration of a Worker with only the databases. Each is stored under its name, not its id at Cloudflare. */
export function databaseConfigOf({ compatibility_date, d1_databases: databases = [] }: Settings): object {
  return {
    name: WORKER_NAME,
    no_bundle: true,
    compatibility_date,
    d1_databases: databases.map(({ binding, database_name = binding }) => ({ binding, database_name })),
  };
}

/** workerd refuses any field that it does not know. */
export function workerdConfigOf(settings: Settings): object {
  const { compatibility_flags, exports, migrations, queues, kv_namespaces = [], r2_buckets = [] } = settings;
  return {
    ...databaseConfigOf(settings),
    compatibility_flags,
    exports,
    migrations,
    queues,
    durable_objects: { bindings: settings.durable_objects?.bindings ?? [] },
    kv_namespaces: kv_namespaces.map(({ binding }) => ({ binding, id: binding })),
    r2_buckets: r2_buckets.map(({ binding, bucket_name = binding }) => ({ binding, bucket_name })),
    triggers: { crons: settings.triggers?.crons ?? [] },
  };
}
