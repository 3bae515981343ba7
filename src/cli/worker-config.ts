// Finds and reads a Worker's configuration by wrangler's rules. wrangler's own reader does not load on Node 20.
import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { type ParseError, parse as parseJsonc } from "jsonc-parser";
import { parse as parseToml, stringify as stringifyToml } from "smol-toml";

/** In wrangler's order of precedence. It looks for each name in every enclosing folder before it tries the next. */
const FILE_NAMES = ["wrangler.json", "wrangler.jsonc", "wrangler.toml"];

interface Migration {
  readonly new_classes?: readonly string[];
  readonly new_sqlite_classes?: readonly string[];
  readonly renamed_classes?: readonly { readonly to: string }[];
  readonly transferred_classes?: readonly { readonly to: string }[];
}

/** The settings that the check needs. The file's top level and each of its environments have this shape. */
interface Settings {
  readonly main?: unknown;
  readonly exports?: object;
  readonly migrations?: readonly Migration[];
  readonly durable_objects?: { readonly bindings?: readonly { readonly class_name: string }[] };
  readonly d1_databases?: readonly { readonly binding: string; readonly migrations_dir?: string }[];
  readonly env?: Readonly<Record<string, Settings>>;
}

export interface WorkerConfig {
  readonly path: string;
  /** The Worker's entry file, relative to the configuration file. */
  readonly main: string;
  /** The classes that the top level or any environment declares, by `exports`, a migration or a binding. */
  readonly classes: readonly string[];
  readonly usesMigrations: boolean;
  /** The bindings of the chosen environment's D1 databases that have a folder of migrations. */
  readonly migratedDatabases: readonly string[];
}

function findUpwards(folder: string, name: string): string | undefined {
  const path = join(folder, name);
  if (statSync(path, { throwIfNoEntry: false })?.isFile()) return path;
  return folder === dirname(folder) ? undefined : findUpwards(dirname(folder), name);
}

export function findConfig(folder: string, args: string[]): string | undefined {
  const options = { config: { type: "string", short: "c", multiple: true } } as const;
  const [given] = parseArgs({ args, options, strict: false }).values.config ?? [];
  if (typeof given === "string") return resolve(folder, given);
  return FILE_NAMES.map((name) => findUpwards(folder, name)).find(Boolean);
}

function migratedDatabasesOf(path: string, settings: Settings, args: string[]): string[] {
  const { env } = parseArgs({ args, options: { env: { type: "string", short: "e" } }, strict: false }).values;
  const { d1_databases: databases = [] } = settings.env?.[String(env ?? process.env.CLOUDFLARE_ENV)] ?? settings;
  return databases
    .filter(({ migrations_dir: folder = "migrations" }) => existsSync(resolve(dirname(path), folder)))
    .map(({ binding }) => binding);
}

export function parseConfig(path: string): Settings {
  // TextDecoder drops a byte order mark, as wrangler does.
  const text = new TextDecoder().decode(readFileSync(path));
  if (path.endsWith(".toml")) return parseToml(text);
  const errors: ParseError[] = [];
  const settings = parseJsonc(text, errors, { allowTrailingComma: true }) as Settings;
  if (errors.length > 0) throw new SyntaxError(`${path} is not JSON.`);
  return settings;
}

function classesOf({ exports = {}, migrations = [], durable_objects }: Settings): string[] {
  return [
    ...Object.keys(exports),
    ...(durable_objects?.bindings ?? []).map((binding) => binding.class_name),
    ...migrations.flatMap(
      ({ new_classes = [], new_sqlite_classes = [], renamed_classes = [], transferred_classes = [] }) => [
        ...new_classes,
        ...new_sqlite_classes,
        ...[...renamed_classes, ...transferred_classes].map(({ to }) => to),
      ],
    ),
  ];
}

/**
 * The configuration that wrangler would use in `folder`, given these arguments. It is undefined when the file is
 * missing, is malformed or has no `main`: wrangler reports those itself, with the line.
 */
export function readWorkerConfig(folder: string, wranglerArgs: string[]): WorkerConfig | undefined {
  try {
    const path = findConfig(resolve(folder), wranglerArgs);
    if (!path) return undefined;
    const settings = parseConfig(path);
    if (typeof settings.main !== "string") return undefined;
    const environments = [settings, ...Object.values(settings.env ?? {})];
    return {
      path,
      main: settings.main,
      classes: environments.flatMap(classesOf),
      usesMigrations: environments.some(({ migrations = [] }) => migrations.length > 0),
      migratedDatabases: migratedDatabasesOf(path, settings, wranglerArgs),
    };
  } catch {
    return undefined;
  }
}

/** The text that declares a class, in the file's own syntax. wrangler refuses `exports` beside `migrations`. */
export function declarationOf(name: string, { path, usesMigrations }: WorkerConfig): string {
  const settings = usesMigrations
    ? { migrations: [{ tag: `add-${name}`, new_sqlite_classes: [name] }] }
    : { exports: { [name]: { type: "durable-object", storage: "sqlite" } } };
  return path.endsWith(".toml") ? stringifyToml(settings).trim() : JSON.stringify(settings, null, 2);
}
