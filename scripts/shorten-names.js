// The last step of a build: replaces each internal property name with its short form.
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { transform } from "esbuild";
import { SHORT_NAMES } from "./internal-names.js";

const NAMES = Object.keys(SHORT_NAMES).join("|");
const MENTION = new RegExp(`\\b(${NAMES})\\b`);
const OPTIONS = { mangleProps: new RegExp(`^(${NAMES})$`), mangleCache: SHORT_NAMES };

/**
 * Rewrites the JavaScript in a folder. A file that has none of the names is left as it is.
 * @param {string} folder
 */
export async function shortenNames(folder) {
  const paths = readdirSync(folder, { recursive: true, encoding: "utf8" }).filter((path) => path.endsWith(".js"));
  await Promise.all(
    paths.map(async (path) => {
      const code = readFileSync(join(folder, path), "utf8");
      if (MENTION.test(code)) writeFileSync(join(folder, path), (await transform(code, OPTIONS)).code);
    }),
  );
}
