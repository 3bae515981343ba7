import { existsSync, mkdtempSync, renameSync } from "node:fs";
import { join } from "node:path";

/** The folder that `build` filled for this run of the tests. Files share it, so they only read it. */
export async function builtOnce(name: string, build: (folder: string) => unknown): Promise<string> {
  const folder = join(process.env.EDGETICK_RUN_FOLDER!, name);
  if (existsSync(folder)) return folder;
  const draft = mkdtempSync(`${folder}-`);
  await build(draft);
  try {
    renameSync(draft, folder);
  } catch (error) {
    // Another process may have finished the same build meanwhile.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}
