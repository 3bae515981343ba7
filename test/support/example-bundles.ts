import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Metafile } from "esbuild";
import { buildExamples } from "../../scripts/build-examples.ts";
import { builtOnce } from "./built-once.ts";

/** The folder of the example pages, and what went into each bundle. */
export async function builtExamples(): Promise<{ pages: string; metafile: Metafile }> {
  const folder = await builtOnce("examples", async (draft) => {
    writeFileSync(join(draft, "metafile.json"), JSON.stringify(await buildExamples(join(draft, "pages"))));
  });
  return { pages: join(folder, "pages"), metafile: JSON.parse(readFileSync(join(folder, "metafile.json"), "utf8")) };
}

/** The source files that a browser downloads for an entry, such as "examples/flag/main.ts", before any `import()`. */
export function filesLoadedBy({ outputs }: Metafile, entry: string): string[] {
  const loaded = new Set([Object.values(outputs).find(({ entryPoint }) => entryPoint === entry)!]);
  for (const { imports } of loaded)
    for (const { kind, path } of imports) if (kind === "import-statement") loaded.add(outputs[path]!);
  return [...loaded].flatMap(({ inputs }) => Object.keys(inputs).filter((path) => inputs[path]!.bytesInOutput > 0));
}
