// The copy of edgetick that this command belongs to.
import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname } from "node:path";

interface Manifest {
  readonly version: string;
  readonly dependencies: Readonly<Record<string, string>>;
  readonly devDependencies: Readonly<Record<string, string>>;
}

// Resolved by the package's name, because this file is one folder deeper once it is built.
const manifestPath = createRequire(import.meta.url).resolve("edgetick/package.json");

export const PACKAGE_ROOT = dirname(manifestPath);
export const MANIFEST = JSON.parse(readFileSync(manifestPath, "utf8")) as Manifest;
