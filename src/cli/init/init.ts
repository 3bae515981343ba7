import { lstatSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fail, messageOf } from "../../core/errors.ts";
import type { Mode } from "../../core/game/game.ts";
import { PACKAGE_ROOT } from "../package.ts";
import { manifestOf } from "./manifest.ts";
import { type Source, givenSource, ownSource } from "./source.ts";
import { TEMPLATES, type Template, type TemplateName } from "./templates.ts";

export interface InitOptions {
  readonly template: TemplateName;
  /** The first release's name for `template`. */
  readonly mode?: Mode;
  readonly edgetick?: string;
}

/**
 * Template files that are renamed when written.
 * Under their real names, npm would omit them or our own tools would use them.
 */
const REAL_NAMES: Readonly<Record<string, string>> = {
  gitignore: ".gitignore",
  "for-agents.md": "AGENTS.md",
  "tsconfig.page.json": "tsconfig.json",
  "src/checks.ts": "src/game.test.ts",
};

/** A later layer adds to the end of these files. It replaces any other. */
const APPENDED = ["README.md", "AGENTS.md", "wrangler.toml"];

/** The longest name that Cloudflare takes for a Worker with preview addresses. */
const MAX_NAME_LENGTH = 54;

type Files = Map<string, string | Uint8Array>;

/** A name that npm and Cloudflare both accept, and that does not shadow the library. */
function nameOf(dir: string): string {
  const words =
    basename(resolve(dir))
      .toLowerCase()
      .slice(0, MAX_NAME_LENGTH)
      .match(/[a-z0-9]+/g) ?? [];
  const name = words.join("-");
  return name === "" || name === "edgetick" ? "my-game" : name;
}

function filesOf(template: Template, name: string, source: Source): Files {
  const texts = new Map([
    ["package.json", `${JSON.stringify(manifestOf(name, source.specifier, template), null, 2)}\n`],
  ]);
  for (const layer of template.layers) {
    const folder = join(PACKAGE_ROOT, "templates", layer);
    for (const entry of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
      if (!statSync(join(folder, entry)).isFile()) continue;
      const given = entry.replaceAll("\\", "/");
      const path = REAL_NAMES[given] ?? given;
      const text = readFileSync(join(folder, given), "utf8").replaceAll("PROJECT_NAME", name);
      texts.set(path, APPENDED.includes(path) && texts.has(path) ? `${texts.get(path)}\n${text}` : text);
    }
  }
  return new Map<string, string | Uint8Array>([...(source.files ?? []), ...texts]);
}

/** The path that prevents writing this file, if any: something at its own path, or a file in place of its folder. */
function obstacleTo(dir: string, path: string): string | undefined {
  const target = join(dir, path);
  const folder = [dir, dirname(target)].find((each) => statSync(each, { throwIfNoEntry: false })?.isFile());
  return folder ?? (lstatSync(target, { throwIfNoEntry: false }) && target);
}

/** Writes every file or, if anything is in the way, none. */
function write(dir: string, files: Files): void {
  const obstacles = new Set([...files.keys()].flatMap((path) => obstacleTo(dir, path) ?? []));
  if (obstacles.size > 0) {
    const list = [...obstacles].sort().join(", ");
    throw new Error(`it would overwrite ${list}. Nothing was written: choose another folder.`);
  }
  for (const [path, contents] of files) {
    mkdirSync(dirname(join(dir, path)), { recursive: true });
    writeFileSync(join(dir, path), contents, { flag: "wx" });
  }
}

export function init(dir: string, { mode, template, edgetick }: InitOptions): void {
  if (dir === "") fail("bad_usage", "Name a folder, or . for this one.");
  const chosen = mode ?? template;
  const files = filesOf(TEMPLATES[chosen], nameOf(dir), edgetick === undefined ? ownSource() : givenSource(edgetick));
  try {
    write(dir, files);
  } catch (error) {
    fail("cannot_write", `Could not make the project: ${messageOf(error)}`);
  }
  const quoted = /^[\w./-]+$/.test(dir) ? dir : JSON.stringify(dir);
  console.log(`Wrote a ${chosen} game to ${dir}. To play it:\n\n  cd ${quoted}\n  npm install\n  npm start`);
}
