// `npm run check-docs [-- PAGE...]`: compiles the samples in README.md and docs/, and follows their relative links.
import { existsSync, globSync } from "node:fs";
import { join } from "node:path";
import { brokenLinks } from "./docs/links.ts";
import { sampleErrors } from "./docs/samples.ts";
import { ROOT } from "./entry-points.js";

const asked = process.argv.slice(2);
const pages = asked.length > 0 ? asked : globSync(["README.md", "docs/**/*.md"], { cwd: ROOT }).sort();
const absent = pages.find((page) => !existsSync(join(ROOT, page)));
if (absent) {
  console.error(`There is no ${absent}. Name a page by its path in the repository, such as docs/cli.md.`);
  process.exit(2);
}

const problems = [...sampleErrors(ROOT, pages), ...pages.flatMap((page) => brokenLinks(ROOT, page))];
for (const problem of problems) console.error(problem);
console.log(`Checked ${pages.length} pages: ${problems.length} problems.`);
if (problems.length > 0) process.exitCode = 1;
