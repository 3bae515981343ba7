// Turns a page's blocks into files, as a reader would.
import { mkdirSync, mkdtempSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parseMarkdown } from "../../scripts/docs/markdown.ts";
import { samplesOf } from "../../scripts/docs/samples.ts";
import { ROOT } from "../../scripts/entry-points.js";

/** The code of each file that a page names. Where it names one twice, the last counts. */
export function filesOf(page) {
  return Object.fromEntries(samplesOf(ROOT, page).map(({ name, code }) => [name, code]));
}

/** The one block of a page that mentions `word`. */
export function blockWith(page, word) {
  const found = samplesOf(ROOT, page).filter(({ code }) => code.includes(word));
  if (found.length !== 1) throw new Error(`${page} has ${found.length} blocks with "${word}", not one.`);
  return found[0].code;
}

/** A diff's first line names its file, and `@@` parts its hunks. Each hunk must fit in exactly one place. */
export function applyDiff(files, diff) {
  const [, name, hunks] = /^ \/\/ (\S+)\n([^]*)$/.exec(diff);
  let code = files[name];
  for (const hunk of hunks.split("@@\n")) {
    const without = (mark) => hunk.replace(new RegExp(`^[${mark}].*\\n`, "gm"), "").replace(/^./gm, "");
    const parts = code.split(without("+"));
    if (parts.length !== 2) throw new Error(`This fits ${name} in ${parts.length - 1} places:\n${hunk}`);
    code = parts.join(without("-"));
  }
  return { ...files, [name]: code };
}

/** The files after each section of the tutorial that has diffs, starting with the first listing of each. */
export function stepsOf(page) {
  let files = Object.fromEntries(
    samplesOf(ROOT, page)
      .toReversed()
      .map(({ name, code }) => [name, code]),
  );
  const steps = [files];
  for (const section of readFileSync(join(ROOT, page), "utf8").split(/^## /m)) {
    const diffs = parseMarkdown(section).blocks.filter(({ language }) => language === "diff");
    if (diffs.length > 0) steps.push((files = diffs.reduce((before, { code }) => applyDiff(before, code), files)));
  }
  return steps;
}

/** A scratch folder that can import this repository's packages. The caller removes it. */
export function projectOf(files) {
  const folder = mkdtempSync(join(tmpdir(), "edgetick-page-"));
  symlinkSync(join(ROOT, "node_modules"), join(folder, "node_modules"), "junction");
  for (const [name, code] of Object.entries({ "package.json": `{ "type": "module" }`, ...files })) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), code);
  }
  return folder;
}
