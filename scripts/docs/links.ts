import { existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseMarkdown } from "./markdown.ts";

/** Finds the relative links of a page that lead to no file, or to no heading in it. */
export function brokenLinks(root: string, page: string): string[] {
  return parseMarkdown(readFileSync(join(root, page), "utf8")).links.flatMap(({ line, target }) => {
    if (/^([a-z]+:|\/\/)/.test(target)) return [];
    const [file, anchor] = decodeURI(target).split("#");
    const path = file ? join(root, dirname(page), file) : join(root, page);
    if (!existsSync(path)) return [`${page}:${line}: the link to ${target} leads to no file.`];
    if (!anchor || !path.endsWith(".md") || parseMarkdown(readFileSync(path, "utf8")).anchors.has(anchor)) return [];
    return [`${page}:${line}: the link to ${target} leads to no heading.`];
  });
}
