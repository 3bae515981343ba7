import type { Metafile } from "esbuild";

/** The source files that a browser downloads for an entry, such as "examples/flag/main.ts", before any `import()`. */
export function filesLoadedBy({ outputs }: Metafile, entry: string): string[] {
  const loaded = new Set([Object.values(outputs).find(({ entryPoint }) => entryPoint === entry)!]);
  for (const { imports } of loaded)
    for (const { kind, path } of imports) if (kind === "import-statement") loaded.add(outputs[path]!);
  return [...loaded].flatMap(({ inputs }) => Object.keys(inputs).filter((path) => inputs[path]!.bytesInOutput > 0));
}
