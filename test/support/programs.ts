import { accessSync, constants, statSync } from "node:fs";
import { delimiter, join } from "node:path";

const PROGRAMS = {
  chromium: {
    // The headless shell comes first. It has no browser window to draw, so a new page takes under half the time.
    names: [
      "chromium-headless-shell",
      "chromium",
      "chromium-browser",
      "google-chrome",
      "google-chrome-stable",
      "chrome",
    ],
    debianPackage: "chromium-headless-shell",
  },
  jsc: { names: ["jsc"], debianPackage: "libjavascriptcoregtk-4.0-bin" },
  js102: { names: ["js102"], debianPackage: "libmozjs-102-dev" },
  unshare: { names: ["unshare"], debianPackage: "util-linux" },
  nsenter: { names: ["nsenter"], debianPackage: "util-linux" },
  ip: { names: ["ip"], debianPackage: "iproute2" },
  nft: { names: ["nft"], debianPackage: "nftables" },
  turnserver: { names: ["turnserver"], debianPackage: "coturn" },
  vde_switch: { names: ["vde_switch"], debianPackage: "vde-switch" },
  wirefilter: { names: ["wirefilter"], debianPackage: "vde-wirefilter" },
};

export type Program = keyof typeof PROGRAMS;

/**
 * The path of a program that some tests need. When it is absent this says so and returns undefined, or under CI throws.
 *
 * @example
 * const jsc = findProgram("jsc");
 * test.runIf(jsc)("...", () => execFileSync(jsc!, [script]));
 */
export function findProgram(program: Program, env = process.env): string | undefined {
  const path = pathOf(program, env);
  if (!path) announceSkip(absenceOf(program), env);
  return path;
}

/** As `findProgram`, but it says nothing. */
export function pathOf(program: Program, env = process.env): string | undefined {
  const folders = (env.PATH ?? "").split(delimiter).filter(Boolean);
  return PROGRAMS[program].names.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

export function absenceOf(program: Program): string {
  return `${program} is not on PATH (on Debian: apt-get install ${PROGRAMS[program].debianPackage})`;
}

/** Says why some tests do not run, or under CI throws. */
export function announceSkip(problem: string, env = process.env): void {
  if (isCi(env)) throw new Error(`${problem}, and CI allows no skipped test.`);
  // Not console.warn: the runner drops the console output of a file whose tests are all skipped.
  process.stderr.write(`SKIPPED: ${problem}, so the tests that need it do not run.\n`);
}

export function isCi(env = process.env): boolean {
  return !["", "0", "false"].includes(env.CI ?? "");
}

function isExecutable(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}
