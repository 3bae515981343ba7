// What each loader in this folder exports. The `imports` of a package.json choose one for the platform.
import type { Build } from "../instances.ts";

export const version: Build["version"];
export const makeGlue: Build["makeGlue"];
export const compile: Build["compile"];
