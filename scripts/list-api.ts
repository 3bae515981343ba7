// `npm run api`: rewrites the generated modules, and api/, the listing of the public API that test/api.test.ts compares.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { consoleModules } from "./api/console.ts";
import { listApi } from "./api/listing.ts";
import { OPENAPI_MODULE_PATH, openApiModule } from "./api/openapi.ts";
import { rapierModules } from "./api/rapier.ts";
import { ROOT } from "./entry-points.js";

// The routes are listed from the document that the Worker serves, so that is written first.
writeFileSync(OPENAPI_MODULE_PATH, openApiModule());
for (const [path, source] of [...consoleModules(), ...rapierModules()]) writeFileSync(path, source);
const listing = await listApi();
const folder = join(ROOT, "api");
rmSync(folder, { recursive: true, force: true });
mkdirSync(folder);
for (const [name, text] of listing) writeFileSync(join(folder, name), text);
console.log("Wrote api/. Read `git diff api`: a line that was changed or removed breaks someone's game.");
