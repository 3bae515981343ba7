// Where a new project gets edgetick from.
import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { WINDOWS } from "../launcher/toolchain.js";
import { fail } from "../../core/errors.ts";
import { MANIFEST, PACKAGE_ROOT } from "../package.ts";

export interface Source {
  /** What package.json says after `"edgetick":`. */
  readonly specifier: string;
  /** The files to add to the project for that specifier to work, such as a tarball. */
  readonly files?: ReadonlyMap<string, Uint8Array>;
}

export const GIT_URL = /^(git[+:@]|(github|gitlab|bitbucket):)/;

/** Copies the tarball into the project, so that it still installs on another machine. */
function vendored(tarball: string): Source {
  const path = `vendor/${basename(tarball)}`;
  return { specifier: `file:${path}`, files: new Map([[path, readFileSync(tarball)]]) };
}

export function givenSource(given: string): Source {
  if (GIT_URL.test(given)) return { specifier: given };
  if (/^(https?|ssh):/.test(given)) return { specifier: /\.(tgz|tar\.gz)$/.test(given) ? given : `git+${given}` };

  const [, place = "", ref = ""] = existsSync(given) ? ["", given] : /^([^#]*)(.*)$/s.exec(given)!;
  const path = resolve(place.startsWith("file:///") ? fileURLToPath(place) : place.replace(/^file:/, ""));
  if (/\.(tgz|tar\.gz)$/.test(path) && statSync(path, { throwIfNoEntry: false })?.isFile()) return vendored(path);
  if (place !== "" && [".git", "HEAD"].some((mark) => existsSync(join(path, mark))))
    return { specifier: `git+${pathToFileURL(path).href}${ref}` };
  return fail("bad_source", `--edgetick needs a tarball from \`npm pack\` or a git URL, and "${given}" is neither.`);
}

function packCheckout(): Source {
  console.error(`Packing ${PACKAGE_ROOT} for the project`);
  const folder = mkdtempSync(join(tmpdir(), "edgetick-pack-"));
  try {
    const env = { ...process.env, npm_config_pack_destination: folder };
    const { status, stderr } = spawnSync("npm", ["pack"], { cwd: PACKAGE_ROOT, env, encoding: "utf8", shell: WINDOWS });
    if (status !== 0) fail("bad_source", `npm pack failed. Pass --edgetick with a tarball or a git URL.\n${stderr}`);
    return vendored(join(folder, readdirSync(folder)[0]!));
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

/**
 * The source of the running copy of edgetick, so that the project gets the version that
 * its template was written for.
 */
export function ownSource(): Source {
  const modules = dirname(PACKAGE_ROOT);
  if (basename(modules) !== "node_modules") return packCheckout();

  const lockPath = join(modules, ".package-lock.json");
  const lock = JSON.parse(existsSync(lockPath) ? readFileSync(lockPath, "utf8") : "{}") as {
    packages?: Record<string, { resolved?: string }>;
  };
  const resolved = lock.packages?.["node_modules/edgetick"]?.resolved ?? "";
  if (GIT_URL.test(resolved)) return { specifier: resolved };
  if (!resolved.startsWith("file:")) return { specifier: `^${MANIFEST.version}` };
  const tarball = resolve(modules, "..", resolved.slice("file:".length));
  if (existsSync(tarball)) return vendored(tarball);
  return fail("bad_source", `This edgetick came from ${tarball}, which is gone. Pass --edgetick with another source.`);
}
