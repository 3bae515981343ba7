// As much Markdown as checking the docs needs: fenced blocks, links and headings.

export interface Block {
  readonly language: string;
  /** The page's line, counted from 1, on which the code starts. */
  readonly line: number;
  readonly code: string;
}

export interface Markdown {
  readonly blocks: readonly Block[];
  readonly links: readonly { readonly line: number; readonly target: string }[];
  /** The fragments that lead to a heading, spelt as GitHub spells them. */
  readonly anchors: ReadonlySet<string>;
}

const FENCE = /^( *)(`{3,}) *([\w-]*).*\n([^]*?)^ *\2 *$/gm;
const LINK = /\]\(([^)\s]+)[^)]*\)|^\[[^\]^]+\]: +(\S+)|\b(?:src|href)="([^"]+)"/gm;

export function parseMarkdown(text: string): Markdown {
  const lineAt = (source: string, index: number): number => source.slice(0, index).split("\n").length;
  const blocks = [...text.matchAll(FENCE)].map((found) => ({
    language: found[3]!,
    line: lineAt(text, found.index) + 1,
    code: found[4]!,
  }));
  const prose = text.replace(FENCE, (block) => block.replace(/[^\n]/g, ""));
  const plain = prose.replace(/`[^`\n]*`/g, "");
  const links = [...plain.matchAll(LINK)].map((found) => ({
    line: lineAt(plain, found.index),
    target: (found[1] ?? found[2] ?? found[3])!,
  }));
  return { blocks, links, anchors: anchorsOf(prose) };
}

function anchorsOf(prose: string): Set<string> {
  const anchors = new Set<string>();
  for (const [, heading] of prose.matchAll(/^#{1,6} +(.+)$/gm)) {
    const slug = heading!
      .trim()
      .toLowerCase()
      .replace(/\]\([^)]*\)/g, "")
      .replace(/[^\p{L}\p{N} _-]/gu, "")
      .replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}
