// Compiles the docs' samples. A block whose first line is a comment such as `// game.ts` is that file for the later
// blocks of its page, until another block takes the name. Every page starts with README.md's game.ts and rules.ts,
// and with the page helpers that `edgetick init` writes.
import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, parse } from "node:path";
import { ROOT } from "../entry-points.js";
import { TSC } from "../tsc.js";
import { parseMarkdown } from "./markdown.ts";

export interface Sample {
  readonly page: string;
  readonly line: number;
  readonly name: string;
  readonly code: string;
}

const SHARED_NAMES = ["game.ts", "rules.ts"];
const TEMPLATE_FILES = [
  "templates/common/src/page.ts",
  "templates/common/src/edits.ts",
  "templates/ticking/src/stick.ts",
];
const FILE_NAME = /^\s*\/\/ *((?:[\w-]+\/)*[\w.-]+\.tsx?)(?![\w.])/;
const WORKER_IMPORT = /from "(edgetick\/(server|admin)|cloudflare:\w+|[./\w]*\/worker\.ts)"/;

/** A page's globals clash with a Worker's, so a sample gets one set: a Worker's if it imports a Worker-only module. */
const PLATFORMS = {
  worker: { lib: ["ES2023"], types: ["@cloudflare/workers-types"] },
  page: { lib: ["ES2023", "DOM"], types: ["node", "vite/client"], jsx: "react-jsx" },
};

/** A page's TypeScript blocks in order, each with its file's name. */
export function samplesOf(root: string, page: string): Sample[] {
  return parseMarkdown(readFileSync(join(root, page), "utf8"))
    .blocks.filter(({ language }) => ["ts", "tsx", "typescript"].includes(language))
    .map(({ language, line, code }) => {
      const name = FILE_NAME.exec(code)?.[1] ?? `sample-${line}.${language === "tsx" ? "tsx" : "ts"}`;
      return { page, line, name, code };
    });
}

/** Gives the compiler's errors, each with its page and line. */
export function sampleErrors(root: string, pages: readonly string[]): string[] {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-docs-"));
  try {
    symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
    writeFileSync(join(folder, "package.json"), `{ "type": "module" }`);
    const { sources, entries } = layOut(root, pages, folder);
    const errors = (["worker", "page"] as const).flatMap((platform) => compile(folder, platform, entries[platform]));
    return [...new Set(errors.map((error) => pointAtPage(error, sources)))];
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}

interface Layout {
  readonly sources: Map<string, Sample>;
  readonly entries: Record<keyof typeof PLATFORMS, string[]>;
}

/** Each block gets a folder of its own, with the files that its page has named so far. */
function layOut(root: string, pages: readonly string[], folder: string): Layout {
  const layout: Layout = { sources: new Map(), entries: { worker: [], page: [] } };
  const readme = existsSync(join(root, "README.md")) ? samplesOf(root, "README.md") : [];
  const shared = readme.filter(({ name }) => SHARED_NAMES.includes(name));
  for (const page of TEMPLATE_FILES)
    shared.push({ page, line: 1, name: `src/${parse(page).base}`, code: readFileSync(join(ROOT, page), "utf8") });
  for (const [pageIndex, page] of pages.entries()) {
    const named = new Map(shared.map((sample) => [sample.name, sample]));
    for (const sample of samplesOf(root, page)) {
      const home = `${pageIndex}-${sample.line}`;
      if (FILE_NAME.test(sample.code)) named.set(sample.name, sample);
      for (const file of new Set([...named.values(), sample])) {
        const path = `${home}/${file.name}`;
        mkdirSync(dirname(join(folder, path)), { recursive: true });
        writeFileSync(join(folder, path), file.code);
        layout.sources.set(path, file);
      }
      layout.entries[WORKER_IMPORT.test(sample.code) ? "worker" : "page"].push(`${home}/${sample.name}`);
    }
  }
  return layout;
}

function compile(folder: string, platform: keyof typeof PLATFORMS, files: readonly string[]): string[] {
  if (files.length === 0) return [];
  const compilerOptions = { ...PLATFORMS[platform], rootDir: parse(folder).root, moduleDetection: "force" };
  const config = { extends: join(ROOT, "tsconfig.base.json"), compilerOptions, files };
  writeFileSync(join(folder, "tsconfig.json"), JSON.stringify(config));
  const { status, stdout, stderr } = spawnSync(process.execPath, [TSC, "--pretty", "false"], {
    cwd: folder,
    encoding: "utf8",
  });
  // An error's further lines are indented.
  return status === 0 ? [] : (stdout + stderr).trim().split(/\n(?! )/);
}

function pointAtPage(error: string, sources: ReadonlyMap<string, Sample>): string {
  return error.replace(/^(.+?)\((\d+),(\d+)\)/, (whole, path: string, line: string, column: string) => {
    const sample = sources.get(path);
    return sample ? `${sample.page}:${sample.line + Number(line) - 1}:${column}` : whole;
  });
}
