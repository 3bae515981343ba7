// The last step of a build: gives each of INTERNAL_NAMES one short name, the same in every file.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transform } from "esbuild";
import { INTERNAL_NAMES } from "./internal-names.js";

/** In the order in which a minifier tends to use them, which compresses best. */
const LETTERS = [..."etnriosacldmuhpgfybkvjqxzwDFGILOQRUVW"];
const SHORT_NAMES = [...LETTERS, ...LETTERS.flatMap((first) => LETTERS.map((second) => first + second))];

/**
 * The properties of some code whose names match a pattern.
 * @param {string} code
 * @param {RegExp} pattern
 */
async function propertiesIn(code, pattern) {
  const { mangleCache } = await transform(code, { mangleProps: pattern, mangleQuoted: true, mangleCache: {} });
  return Object.keys(mangleCache);
}

/**
 * Rewrites the JavaScript in a folder. A file that has none of the names is left as it is.
 * @param {string} folder
 */
export async function shortenNames(folder) {
  const files = readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((path) => path.endsWith(".js"))
    .map((path) => ({ path: join(folder, path), code: readFileSync(join(folder, path), "utf8") }));
  const taken = (await Promise.all(files.map(({ code }) => propertiesIn(code, /^..?$/)))).flat();
  const free = SHORT_NAMES.filter((name) => !taken.includes(name));
  const mangleCache = Object.fromEntries(INTERNAL_NAMES.map((name, index) => [name, free[index] ?? name]));
  const mangleProps = new RegExp(`^(${INTERNAL_NAMES.join("|")})$`);
  await Promise.all(
    files.map(async ({ path, code }) => {
      if ((await propertiesIn(code, mangleProps)).length === 0) return;
      writeFileSync(path, (await transform(code, { mangleProps, mangleCache })).code);
    }),
  );
}
