import { globSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { expect, test } from "vitest";
import { parseAst } from "vitest/node";
import { ENTRY_POINTS, ROOT } from "../scripts/entry-points.js";

const dependencies = Object.keys(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).dependencies);

/** What each part may import besides itself: other parts, and packages. A file is in the first part that holds it. */
const ALLOWED: Record<string, { parts: string[]; packages: string[] }> = {
  "src/core/": { parts: [], packages: [] },
  "src/index.ts": { parts: ["src/core/"], packages: [] },
  "src/match/": { parts: ["src/core/"], packages: [] },
  "src/matchmaking/": { parts: ["src/core/"], packages: ["openskill"] },
  "src/cloudflare/": {
    parts: ["src/core/", "src/match/", "src/matchmaking/"],
    packages: ["cloudflare:workers", ...dependencies],
  },
  "src/testing/": { parts: ["src/core/", "src/match/", "client/"], packages: [] },
  "src/cli/": {
    parts: ["src/core/", "src/match/", "src/testing/", "client/", "scripts/"],
    packages: ["node:", ...dependencies],
  },
  // The command shares the launcher with the repository.
  "scripts/": { parts: [], packages: [] },
  "client/react/": { parts: ["src/core/", "client/"], packages: ["react"] },
  "client/devtools/": { parts: ["src/core/", "client/"], packages: [] },
  "client/": { parts: ["src/core/"], packages: [] },
  "examples/": { parts: [], packages: [...Object.keys(ENTRY_POINTS), "react", "react-dom"] },
};

function partOf(path: string) {
  return Object.keys(ALLOWED).find((part) => path.startsWith(part));
}

/** Static, dynamic and type-only imports and re-exports all name their module in a `source`. */
function specifiersIn(node: unknown): string[] {
  if (typeof node !== "object" || node === null) return [];
  const { source } = node as { source?: { value?: unknown } };
  return [...(typeof source?.value === "string" ? [source.value] : []), ...Object.values(node).flatMap(specifiersIn)];
}

function isAllowed(path: string, part: string, specifier: string) {
  const { parts, packages } = ALLOWED[part]!;
  if (specifier.startsWith(".")) {
    const target = partOf(posix.join(posix.dirname(path), specifier));
    return target !== undefined && [part, ...parts].includes(target);
  }
  if (specifier.startsWith("node:")) return packages.includes("node:");
  return packages.some((name) => specifier === name || (!(name in ENTRY_POINTS) && specifier.startsWith(`${name}/`)));
}

function violations(path: string, code: string) {
  const part = partOf(path);
  if (!part) return [`${path} is in no known part`];
  return specifiersIn(parseAst(code, { lang: path.endsWith("x") ? "tsx" : "ts" }, path))
    .filter((specifier) => !isAllowed(path, part, specifier))
    .map((specifier) => `${path} imports ${specifier}`);
}

test("imports go one way", () => {
  const paths = globSync("{src,client,examples}/**/*.{ts,tsx}", { cwd: ROOT }).map((path) =>
    path.replaceAll("\\", "/"),
  );
  expect(paths).toContain("src/core/codec/sha256.ts");
  expect(paths.flatMap((path) => violations(path, readFileSync(join(ROOT, path), "utf8")))).toEqual([]);
});

test.each([
  ["src/core/a.ts", `import { z } from "zod";`],
  ["src/core/a.ts", `import "node:fs";`],
  ["src/core/wire/a.ts", `import type { A } from "../../match/a.ts";`],
  ["src/core/a.ts", `type A = import("../match/a.ts").A;`],
  ["src/match/a.ts", `import { DurableObject } from "cloudflare:workers";`],
  ["src/match/a.ts", `export * from "../matchmaking/a.ts";`],
  ["src/cloudflare/a.ts", `import { a } from "../../client/a.ts";`],
  ["src/cloudflare/a.ts", `import { Miniflare } from "miniflare";`],
  ["src/testing/a.ts", `export { a } from "../worker/a.ts";`],
  ["src/cli/a.ts", `import { a } from "../worker/a.ts";`],
  ["client/a.ts", `const load = () => import("../src/match/a.ts");`],
  ["client/a.ts", `import { useMatch } from "./react/index.ts";`],
  ["client/a.ts", `import { useState } from "react";`],
  ["examples/flag/a.tsx", `import { t } from "../../src/index.ts"; const a = <p />;`],
  ["examples/flag/a.ts", `import { t } from "edgetick/dist/src/index.js";`],
  ["src/elsewhere/a.ts", `export {};`],
])("the check refuses %s: %s", (path, code) => {
  expect(violations(path, code)).toHaveLength(1);
});

test("an import in a comment or a string is not an import", () => {
  expect(violations("src/core/a.ts", `// import "zod";\nconst sample = 'import "zod"';`)).toEqual([]);
});
