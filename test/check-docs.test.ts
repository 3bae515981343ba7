import { expect, test } from "vitest";
import { brokenLinks } from "../scripts/docs/links.ts";
import { sampleErrors } from "../scripts/docs/samples.ts";
import { folderWith } from "./support/folders.ts";

const block = (...lines: string[]) => ["```ts", ...lines, "```"].join("\n");

test("a sample sees its page's files so far and its own platform, and an error names the page and line", () => {
  const root = folderWith({
    "README.md": block("// game.ts", "export const game = 1;"),
    "docs/a.md": [
      block(`import { game } from "./game.ts";`, "document.title = game.toFixed();"),
      block("// game.ts: now text", `export const game = "one";`),
      block(`import { game } from "./game.ts";`, "game.toFixed();"),
      block(`import { DurableObject } from "cloudflare:workers";`, "new WebSocketPair();", "document.title;"),
    ].join("\n"),
  });
  const places = sampleErrors(root, ["README.md", "docs/a.md"]).map((error) => error.split(": ")[0]);
  expect(new Set(places)).toEqual(new Set(["docs/a.md:11:6", "docs/a.md:16:1"]));
});

test("a link to a missing file or heading is reported, and code is not mistaken for a link", () => {
  const root = folderWith({
    "docs/b.md": "# The `t.int` field",
    "docs/a.md": [
      "[good](b.md#the-tint-field), [outside](https://example.com), `hooks[0](world)`",
      block("hooks[0](world);"),
      "[bad](c.md) and [worse](b.md#gone)",
    ].join("\n"),
  });
  expect(brokenLinks(root, "docs/a.md")).toEqual([
    "docs/a.md:5: the link to c.md leads to no file.",
    "docs/a.md:5: the link to b.md#gone leads to no heading.",
  ]);
});
