// The layers of docs/architecture.md: who may import whom, that nothing imports in a circle, and who looks at the mode.
import { globSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { describe, expect, test } from "vitest";
import { parseAst } from "vitest/node";
import { ENTRY_POINTS, ROOT } from "../scripts/entry-points.js";

const dependencies = Object.keys(JSON.parse(readFileSync(join(ROOT, "package.json"), "utf8")).dependencies);

/** Each may import those before it. */
const CORE = "errors.ts codec/ math/ schema/ world/ game/ simulation/ protocol/ formats/ replay/"
  .split(" ")
  .map((name) => `src/core/${name}`);
const CLIENT = "connection replication prediction session api thread".split(" ").map((name) => `client/${name}/`);
/** The two entry points that run a match in the page. The rest of the client imports neither them nor the authority. */
const IN_PAGE = ["client/local/", "client/peer/"];
const RAPIER_PACKAGES = ["@dimforge/rapier2d-deterministic", "@dimforge/rapier3d-deterministic"];
const HTTP_PACKAGES = ["hono", "@hono/zod-openapi", "zod"];

/** What each part may import besides itself: other parts, and packages. A file is in the first part that holds it. */
const ALLOWED: Record<string, { parts: string[]; packages?: string[] }> = {
  ...Object.fromEntries(CORE.map((part, index) => [part, { parts: CORE.slice(0, index) }])),
  "src/define-rules.ts": { parts: CORE },
  "src/index.ts": { parts: [...CORE, "src/define-rules.ts"] },
  "src/rapier/builds/": { parts: ["src/rapier/"], packages: [...RAPIER_PACKAGES, "node:"] },
  "src/rapier/": {
    parts: [...CORE, "src/rapier/builds/"],
    packages: [...RAPIER_PACKAGES, "#build-2d", "#build-3d"],
  },
  "src/match/": { parts: CORE },
  "src/runtime/": { parts: [...CORE, "src/match/"] },
  "src/matchmaking/": { parts: [...CORE, "src/match/", "src/runtime/"], packages: ["openskill"] },
  "src/http/": { parts: [...CORE, "src/match/", "src/matchmaking/"], packages: HTTP_PACKAGES },
  // It uses nothing of the platform, so that the simulator can run it.
  "src/cloudflare/lifecycle/": { parts: [...CORE, "src/match/", "src/runtime/"] },
  // The server imports only these types of the console's, so a Worker with no `admin` bundles none of it.
  "src/admin/extension.ts": { parts: ["src/match/", "src/matchmaking/", "src/http/", "src/cloudflare/lifecycle/"] },
  "src/admin/page/": { parts: [...CORE, "src/matchmaking/", "src/admin/"] },
  "src/admin/": {
    parts: [
      ...CORE,
      "src/match/",
      "src/runtime/",
      "src/matchmaking/",
      "src/http/",
      "src/cloudflare/lifecycle/",
      "src/admin/extension.ts",
    ],
    packages: HTTP_PACKAGES,
  },
  "src/cloudflare/": {
    parts: [
      ...CORE,
      "src/admin/extension.ts",
      "src/match/",
      "src/runtime/",
      "src/matchmaking/",
      "src/http/",
      "src/cloudflare/lifecycle/",
    ],
    packages: ["cloudflare:workers", "openskill", ...HTTP_PACKAGES],
  },
  "src/testing/": {
    parts: [...CORE, "src/match/", "src/runtime/", "src/cloudflare/lifecycle/", ...CLIENT, ...IN_PAGE],
  },
  // It runs in a fresh clone, before any package is installed.
  "src/cli/launcher/": { parts: [], packages: ["node:"] },
  "src/cli/": {
    parts: [
      ...CORE,
      "src/match/",
      "src/runtime/",
      "src/cloudflare/lifecycle/",
      "src/testing/",
      "src/cli/launcher/",
      ...CLIENT,
    ],
    packages: ["node:", ...dependencies],
  },
  "client/connection/": { parts: CORE },
  "client/replication/": { parts: CORE },
  "client/prediction/": { parts: CORE },
  "client/session/": { parts: [...CORE, ...CLIENT.slice(0, 3)] },
  "client/api/": { parts: [...CORE, ...CLIENT.slice(0, 4)] },
  "client/thread/": { parts: [...CORE, ...CLIENT.slice(0, 5)] },
  "client/react/": { parts: [...CORE, "client/api/"], packages: ["react"] },
  "client/devtools/": { parts: [...CORE, ...CLIENT] },
  "client/local/": { parts: [...CORE, "src/match/", "src/runtime/", ...CLIENT] },
  "client/peer/": { parts: [...CORE, "src/match/", "src/runtime/", ...CLIENT, "client/local/"] },
  "client/index.ts": { parts: [...CORE, ...CLIENT] },
  "examples/": { parts: [], packages: [...Object.keys(ENTRY_POINTS), "react", "react-dom", "three", "uqr"] },
};

/** A mode is chosen once, as a pacing and a replicator, and the code further in does not ask again. */
const MODE_FREE_PARTS = ["src/match/", "src/runtime/", "client/"];
const MAX_FILES_COMPARING_MODE = 4;
const MODES = ["realtime", "lockstep", "turns"];

function nodesIn(node) {
  if (typeof node !== "object" || node === null) return [];
  return [node, ...Object.values(node).flatMap(nodesIn)];
}

function parseFile(path: string, code: string) {
  const lang = path.endsWith(".d.ts") ? "dts" : path.endsWith("x") ? "tsx" : "ts";
  const nodes = nodesIn(parseAst(code, { lang }, path));
  // Static, dynamic and type-only imports and re-exports all name their module in a `source`.
  const specifiers: string[] = nodes.map(({ source }) => source?.value).filter((value) => typeof value === "string");
  return { path, nodes, specifiers };
}

const FILES = globSync(["{src,client}/**/*.{ts,tsx,js}", "examples/**/*.{ts,tsx}"], { cwd: ROOT }).map((path) =>
  parseFile(path.replaceAll("\\", "/"), readFileSync(join(ROOT, path), "utf8")),
);

const filesUnder = (parts: string[]) => FILES.filter(({ path }) => parts.some((part) => path.startsWith(part)));
const partOf = (path: string) => Object.keys(ALLOWED).find((part) => path.startsWith(part));
const targetOf = (path: string, specifier: string) => posix.join(posix.dirname(path), specifier);

describe("layers", () => {
  function isAllowed(path: string, part: string, specifier: string) {
    const { parts, packages = [] } = ALLOWED[part]!;
    if (specifier.startsWith(".")) return [part, ...parts].includes(partOf(targetOf(path, specifier)));
    if (specifier.startsWith("node:")) return packages.includes("node:");
    return packages.some((name) => specifier === name || (!(name in ENTRY_POINTS) && specifier.startsWith(`${name}/`)));
  }

  function violations({ path, specifiers }) {
    const part = partOf(path);
    if (!part) return [`${path} is in no known part`];
    return specifiers
      .filter((specifier) => !isAllowed(path, part, specifier))
      .map((specifier) => `${path} imports ${specifier}`);
  }

  const partsMissingFrom = (files) => {
    const named = [
      ...Object.keys(ALLOWED),
      ...Object.values(ALLOWED).flatMap(({ parts }) => parts),
      ...MODE_FREE_PARTS,
    ];
    return [...new Set(named)].filter((part) => !files.some(({ path }) => path.startsWith(part)));
  };

  test("imports go one way", () => {
    expect(FILES.map(({ path }) => path)).toContain("src/core/codec/sha256.ts");
    expect(FILES.flatMap(violations)).toEqual([]);
  });

  test("every part that a rule names has files, so a rename cannot empty a rule", () => {
    expect(partsMissingFrom(FILES)).toEqual([]);
  });

  test("the check notices a part that is gone", () => {
    expect(partsMissingFrom(FILES.filter(({ path }) => !path.startsWith("src/http/")))).toContain("src/http/");
  });

  test.each([
    ["src/core/codec/a.ts", `import { z } from "zod";`],
    ["src/core/codec/a.ts", `import "node:fs";`],
    ["src/core/protocol/a.ts", `import type { A } from "../../match/a.ts";`],
    ["src/core/codec/a.ts", `type A = import("../../match/a.ts").A;`],
    ["src/core/errors.ts", `import { a } from "./codec/a.ts";`],
    ["src/core/schema/a.ts", `import type { A } from "../world/a.ts";`],
    ["src/core/protocol/lockstep/a.ts", `import { a } from "../../formats/a.ts";`],
    ["src/core/replay/a.ts", `import { t } from "../../index.ts";`],
    ["src/core/elsewhere/a.ts", `export {};`],
    ["src/match/a.ts", `import { DurableObject } from "cloudflare:workers";`],
    ["src/match/a.ts", `export * from "../matchmaking/a.ts";`],
    ["src/match/a.ts", `import type { A } from "../runtime/a.ts";`],
    ["src/runtime/a.ts", `import { a } from "../cloudflare/lifecycle/a.ts";`],
    ["src/matchmaking/a.ts", `import type { A } from "../http/a.ts";`],
    ["src/matchmaking/a.ts", `import { z } from "zod";`],
    ["src/http/a.ts", `import { env } from "cloudflare:workers";`],
    ["src/http/a.ts", `import type { A } from "../cloudflare/a.ts";`],
    ["src/cloudflare/a.ts", `import { a } from "../../client/a.ts";`],
    ["src/cloudflare/a.ts", `import { Miniflare } from "miniflare";`],
    ["src/cloudflare/lifecycle/a.ts", `import { DurableObject } from "cloudflare:workers";`],
    ["src/cloudflare/lifecycle/a.ts", `import { a } from "../a.ts";`],
    ["src/testing/a.ts", `export { a } from "../cloudflare/a.ts";`],
    ["src/cli/a.ts", `import { a } from "../cloudflare/a.ts";`],
    ["src/cli/a.ts", `import { a } from "../../scripts/a.js";`],
    ["src/cli/launcher/a.js", `import { Command } from "commander";`],
    ["client/api/a.ts", `const load = () => import("../../src/match/a.ts");`],
    ["client/api/a.ts", `import { a } from "../local/a.ts";`],
    ["client/session/a.ts", `import type { A } from "../peer/a.ts";`],
    ["client/local/a.ts", `import { a } from "../peer/a.ts";`],
    ["client/peer/a.ts", `import { a } from "../../src/cloudflare/a.ts";`],
    ["client/prediction/a.ts", `import { a } from "../session/a.ts";`],
    ["client/api/a.ts", `import { useMatch } from "../react/index.ts";`],
    ["client/api/a.ts", `import { useState } from "react";`],
    ["examples/flag/a.tsx", `import { t } from "../../src/index.ts"; const a = <p />;`],
    ["examples/flag/a.ts", `import { t } from "edgetick/dist/src/index.js";`],
    ["src/elsewhere/a.ts", `export {};`],
  ])("the check refuses %s: %s", (path, code) => {
    expect(violations(parseFile(path, code))).toEqual([
      expect.stringContaining(code === "export {};" ? "is in no known part" : `${path} imports`),
    ]);
  });

  test("an import in a comment or a string is not an import", () => {
    expect(violations(parseFile("src/core/codec/a.ts", `// import "zod";\nconst sample = 'import "zod"';`))).toEqual(
      [],
    );
  });
});

describe("cycles", () => {
  /** One cycle for each import that closes one, by depth-first search. */
  function cyclesAmong(files) {
    const specifiersOf = new Map(files.map(({ path, specifiers }) => [path, specifiers]));
    const cycles = new Set<string>();
    const visited = new Set<string>();
    function visit(path: string, trail: string[]) {
      if (trail.includes(path)) cycles.add([...trail.slice(trail.indexOf(path)), path].join(" > "));
      if (visited.has(path)) return;
      visited.add(path);
      for (const specifier of specifiersOf.get(path) ?? [])
        if (specifier.startsWith(".")) visit(targetOf(path, specifier), [...trail, path]);
    }
    for (const { path } of files) visit(path, []);
    return [...cycles];
  }

  const cyclesIn = (sources) => cyclesAmong(Object.entries(sources).map(([path, code]) => parseFile(path, code)));

  test("no file imports itself through others, even for types", () => {
    expect(cyclesAmong(filesUnder(["src/", "client/"]))).toEqual([]);
  });

  test("the check finds a cycle through a type, a re-export and a dynamic import", () => {
    const sources = {
      "a.ts": `import type { B } from "./in/b.ts";`,
      "in/b.ts": `export * from "./c.ts";`,
      "in/c.ts": `const load = () => import("../a.ts");`,
    };
    expect(cyclesIn(sources)).toEqual(["a.ts > in/b.ts > in/c.ts > a.ts"]);
  });

  test("two ways to one file are no cycle", () => {
    expect(cyclesIn({ "a.ts": `import "./b.ts"; import "./c.ts";`, "b.ts": `import "./c.ts";`, "c.ts": "" })).toEqual(
      [],
    );
  });
});

describe("modes", () => {
  /** Whether an expression is called `mode` or is a mode's name. The name catches a mode that is held under another. */
  function isMode(node) {
    if (node?.type === "ChainExpression") return isMode(node.expression);
    return (node?.property ?? node)?.name === "mode" || MODES.includes(node?.value);
  }

  function operandsOf(node) {
    if (node.type === "BinaryExpression" && /^[!=]==?$/.test(node.operator)) return [node.left, node.right];
    if (node.type === "SwitchStatement") return [node.discriminant, ...node.cases.map((each) => each.test)];
    return node.type === "CallExpression" && node.callee.property?.name === "includes" ? node.arguments : [];
  }

  const comparesMode = ({ nodes }) => nodes.flatMap(operandsOf).some(isMode);

  test(`at most ${MAX_FILES_COMPARING_MODE} files of the match, the runtime and the client compare the mode`, () => {
    const paths = filesUnder(MODE_FREE_PARTS)
      .filter(comparesMode)
      .map(({ path }) => path);
    expect(paths.length, paths.join(", ")).toBeLessThanOrEqual(MAX_FILES_COMPARING_MODE);
  });

  test.each([
    [`game.mode === "turns"`, true],
    [`wanted !== rules?.game.mode`, true],
    [`const { mode: kind } = game; kind === "lockstep"`, true],
    [`switch (mode) { default: }`, true],
    [`TICKING.includes(game.mode)`, true],
    [`host.attachShadow({ mode: "open" })`, false],
    [`PACINGS[game.mode]`, false],
    [`// game.mode === "turns"`, false],
  ])("whether `%s` counts is %s", (code, counts) => {
    expect(comparesMode(parseFile("client/a.ts", code))).toBe(counts);
  });
});
