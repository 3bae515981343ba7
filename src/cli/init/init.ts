import { lstatSync, mkdirSync, readFileSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fail, messageOf } from "../../core/errors.ts";
import type { Mode } from "../../core/game/game.ts";
import { PACKAGE_ROOT } from "../package.ts";
import { manifestOf } from "./manifest.ts";
import { type Source, givenSource, ownSource } from "./source.ts";

export interface InitOptions {
  readonly mode: Mode;
  readonly edgetick?: string;
}

/** The folders of templates/ that make up each mode's project. */
const LAYERS: Record<Mode, readonly string[]> = {
  realtime: ["common", "ticking", "realtime"],
  lockstep: ["common", "ticking", "lockstep"],
  turns: ["common", "turns"],
};
export const MODES = Object.keys(LAYERS);

/**
 * Template files that are renamed when written.
 * Under their real names, npm would omit them or our own tools would use them.
 */
const REAL_NAMES: Readonly<Record<string, string>> = {
  gitignore: ".gitignore",
  "tsconfig.page.json": "tsconfig.json",
  "src/checks.ts": "src/game.test.ts",
};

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

function filesOf(mode: Mode, name: string, source: Source): Files {
  const files: Files = new Map(source.files);
  files.set("package.json", `${JSON.stringify(manifestOf(name, source.specifier), null, 2)}\n`);
  for (const layer of LAYERS[mode]) {
    const folder = join(PACKAGE_ROOT, "templates", layer);
    for (const entry of readdirSync(folder, { recursive: true, encoding: "utf8" })) {
      if (!statSync(join(folder, entry)).isFile()) continue;
      const path = entry.replaceAll("\\", "/");
      files.set(REAL_NAMES[path] ?? path, readFileSync(join(folder, path), "utf8").replaceAll("PROJECT_NAME", name));
    }
  }
  return files;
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

export function init(dir: string, { mode, edgetick }: InitOptions): void {
  if (dir === "") fail("bad_usage", "Name a folder, or . for this one.");
  const files = filesOf(mode, nameOf(dir), edgetick === undefined ? ownSource() : givenSource(edgetick));
  try {
    write(dir, files);
  } catch (error) {
    fail("cannot_write", `Could not make the project: ${messageOf(error)}`);
  }
  const quoted = /^[\w./-]+$/.test(dir) ? dir : JSON.stringify(dir);
  console.log(`Wrote a ${mode} game to ${dir}. To play it:\n\n  cd ${quoted}\n  npm install\n  npm start`);
}
