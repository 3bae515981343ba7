// Lists the types of the entry points from built declarations: their exports, and every type that those reach.
import { readFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import { parseAst } from "vitest/node";

/** As much of a syntax tree's node as is needed here. */
interface Node {
  readonly type: string;
  readonly start: number;
  readonly end: number;
  readonly name?: string;
  readonly id?: Node;
  readonly local?: Node;
  readonly imported?: Node;
  readonly exported?: Node;
  readonly qualifier?: Node;
  readonly source?: { readonly value: string } | null;
  readonly specifiers?: readonly Node[];
  readonly declaration?: Node | null;
  readonly declarations?: readonly Node[];
}

interface Declaration {
  readonly file: string;
  readonly name: string;
  /** More than one for a function with overloads. */
  readonly nodes: Node[];
}

type Link = readonly [file: string, name: string];

interface Module {
  readonly text: string;
  readonly declared: Map<string, Declaration>;
  readonly imported: Map<string, Link>;
  /** A local name, or another module's export. */
  readonly exported: Map<string, string | Link>;
}

/** The keys under which an identifier names something that is declared elsewhere. */
const REFERENCE_KEYS = ["typeName", "exprName", "expression", "superClass", "left"];

function fileOf(from: string, { source }: Node): string | undefined {
  return source?.value.startsWith(".") ? join(dirname(from), source.value.replace(/\.[tj]sx?$/, ".d.ts")) : undefined;
}

function parseModule(file: string): Module {
  const text = readFileSync(file, "utf8");
  const module: Module = { text, declared: new Map(), imported: new Map(), exported: new Map() };
  for (const statement of parseAst(text, { lang: "dts" }, file).body as unknown as Node[]) {
    if (statement.type === "ExportAllDeclaration") throw new Error(`${file}: name each export, in place of export *.`);
    const target = fileOf(file, statement);
    for (const { local, imported, exported } of statement.specifiers ?? []) {
      if (exported) module.exported.set(exported.name!, target ? [target, local!.name!] : local!.name!);
      else if (target && imported) module.imported.set(local!.name!, [target, imported.name!]);
    }
    const node = statement.declaration ?? statement;
    const name = (node.declarations?.[0] ?? node).id?.name;
    if (!name) continue;
    if (!module.declared.has(name)) module.declared.set(name, { file, name, nodes: [] });
    module.declared.get(name)!.nodes.push(node);
    if (statement.declaration) module.exported.set(name, name);
  }
  return module;
}

export class Declarations {
  readonly #modules = new Map<string, Module>();
  readonly #folder: string;

  /** `folder` holds declarations that were built without comments. */
  constructor(folder: string) {
    this.#folder = folder;
  }

  /** For each entry point, its listing. A type that none exports comes under the first that needs it. */
  list(entryFiles: readonly string[]): string[] {
    const exportsOf = (file: string): [string, Declaration][] =>
      [...this.#module(file).exported.keys()].sort().map((name) => [name, this.#export([file, name])]);
    const entries = entryFiles.map((file) => exportsOf(join(this.#folder, file)));
    const claimed = new Set(entries.flat().map(([, declaration]) => declaration));
    return entries.map((exports) => {
      const reached = exports.flatMap(([, declaration]) => this.#claimReached(declaration, claimed));
      const texts = exports.map(([name, declaration]) => {
        const alias = name === declaration.name ? "" : `// Exported as ${name}\n`;
        return `${alias}export ${this.#textOf(declaration)}`;
      });
      const hidden = reached.map((declaration) => [declaration.name, this.#textOf(declaration)]).sort(byFirst);
      const heading = hidden.length > 0 ? ["// Not exported, but part of the types above"] : [];
      return `${[...texts, ...heading, ...hidden.map(([, text]) => text)].join("\n\n")}\n`;
    });
  }

  #module(file: string): Module {
    if (!this.#modules.has(file)) this.#modules.set(file, parseModule(file));
    return this.#modules.get(file)!;
  }

  #export([file, name]: Link): Declaration {
    const target = this.#module(file).exported.get(name);
    const found = typeof target === "string" ? this.#local(file, target) : target && this.#export(target);
    if (!found) throw new Error(`${relative(this.#folder, file)} does not declare ${name}. Is it marked internal?`);
    return found;
  }

  /** The declaration that a name refers to. Undefined for a type parameter, a global or another package's type. */
  #local(file: string, name: string): Declaration | undefined {
    const { declared, imported } = this.#module(file);
    const link = imported.get(name);
    return link ? this.#export(link) : declared.get(name);
  }

  #referencesIn(file: string, node: unknown, key = ""): Declaration[] {
    if (typeof node !== "object" || node === null) return [];
    const { type, name, qualifier } = node as Node;
    if (type === "Identifier" && REFERENCE_KEYS.includes(key)) return [this.#local(file, name!) ?? []].flat();
    const target = type === "TSImportType" && fileOf(file, node as Node);
    const inner = Object.entries(node).flatMap(([childKey, child]) => this.#referencesIn(file, child, childKey));
    return target && qualifier?.name ? [this.#export([target, qualifier.name]), ...inner] : inner;
  }

  #claimReached({ file, nodes }: Declaration, claimed: Set<Declaration>): Declaration[] {
    return this.#referencesIn(file, nodes).flatMap((declaration) => {
      if (claimed.has(declaration)) return [];
      claimed.add(declaration);
      return [declaration, ...this.#claimReached(declaration, claimed)];
    });
  }

  /** A declaration's text without import paths, so that moving a file is no change to the API. */
  #textOf({ file, nodes }: Declaration): string {
    const texts = nodes.map(({ start, end }) =>
      this.#module(file)
        .text.slice(start, end)
        .replace(/^declare /, ""),
    );
    return texts.join("\n").replace(/import\("\.[^"]*"\)\./g, "");
  }
}

function byFirst([a = ""]: string[], [b = ""]: string[]): number {
  return Number(a > b) - Number(a < b);
}
