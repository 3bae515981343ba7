// Lists the public API, which every release must keep, as the files of api/.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import type { Command } from "commander";
import { EXIT } from "../../src/cli/exit-codes.ts";
import { createProgram } from "../../src/cli/program.ts";
import { CLOSE_CODES } from "../../src/core/protocol/close-codes.ts";
import { ENTRY_POINTS, ROOT } from "../entry-points.js";
import { TSC } from "../tsc.js";
import { Declarations } from "./declarations.ts";
import { listRoutes } from "./routes.ts";

/** The TypeScript projects to build. Together they cover every entry point. */
const PROJECTS = ["src/admin", "src/cloudflare", "src/testing", "src/rapier", "client", "src"];

function listEntryPoints(folder: string): [string, string][] {
  const flags = ["--noEmit", "false", "--noCheck", "--declaration", "--emitDeclarationOnly", "--stripInternal"];
  for (const project of PROJECTS) {
    const args = [TSC, "-p", project, ...flags, "--removeComments", "--outDir", folder];
    execFileSync(process.execPath, args, { cwd: ROOT, stdio: "inherit" });
  }
  const files = Object.values(ENTRY_POINTS).map((source) => relative(ROOT, source).replace(/\.ts$/, ".d.ts"));
  const listings = new Declarations(folder).list(files);
  return Object.keys(ENTRY_POINTS).map((name, index) => [`${name.replaceAll("/", "-")}.txt`, listings[index]!]);
}

function commandLines(command: Command, parents: readonly string[]): string[] {
  const path = [...parents, command.name()];
  const operands = command.registeredArguments.map((operand) => {
    const name = operand.name() + (operand.variadic ? "..." : "");
    return operand.required ? `<${name}>` : `[${name}]`;
  });
  const flags = command.options.map(({ flags, mandatory, argChoices, defaultValue }) =>
    [flags, mandatory && "required", argChoices?.join(" | "), defaultValue !== undefined && `default ${defaultValue}`]
      .filter(Boolean)
      .join(", "),
  );
  const own = [[...path, ...operands].join(" "), ...flags].join("\n  ");
  return [own, ...command.commands.flatMap((child) => commandLines(child, path))];
}

function listCommand(): string {
  const exitCodes = Object.entries(EXIT).map(([name, { code }]) => `${code} ${name}`);
  return `${[...commandLines(createProgram(), []), ["exit codes", ...exitCodes].join("\n  ")].join("\n\n")}\n`;
}

/** Each file's name and text. */
export async function listApi(): Promise<Map<string, string>> {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-api-"));
  try {
    return new Map([
      ...listEntryPoints(join(folder, "types")),
      ["command.txt", listCommand()],
      ["routes.txt", await listRoutes(folder)],
      [
        "close-codes.txt",
        Object.entries(CLOSE_CODES)
          .map(([reason, code]) => `${code} ${reason}\n`)
          .join(""),
      ],
    ]);
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
