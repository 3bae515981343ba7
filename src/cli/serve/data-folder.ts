// The folder that holds all that a server stores, and the lock that keeps a second server out of it.
import { existsSync, mkdirSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fail, messageOf } from "../../core/errors.ts";

const LOCK_FILE = "edgetick.lock";
/** A new volume's root has this folder. */
const HARMLESS = ["lost+found"];
const SQLITE_BUSY = 5;
/** A server that was told to stop may still be finishing. */
const LOCK_WAIT_MS = 3_000;

export interface DataFolder {
  /** workerd's databases. */
  readonly state: string;
  /** This run's copy of the Worker and its static files. It starts empty. */
  readonly build: string;
  unlock(): void;
}

/** The lock is SQLite's, on an empty database. The system frees it however the process ends, so it is never stale. */
async function lock(folder: string): Promise<() => void> {
  const { DatabaseSync } = await import("node:sqlite");
  const database = new DatabaseSync(join(folder, LOCK_FILE), { timeout: LOCK_WAIT_MS });
  database.exec("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE");
  return () => database.close();
}

export async function openDataFolder(folder: string): Promise<DataFolder> {
  const [state, build] = [join(folder, "state"), join(folder, "build")];
  try {
    mkdirSync(folder, { recursive: true, mode: 0o700 });
    if (!existsSync(join(folder, LOCK_FILE)) && readdirSync(folder).some((name) => !HARMLESS.includes(name)))
      throw new Error(`It has other files, and no ${LOCK_FILE}. Give --data a new or empty folder.`);
    const unlock = await lock(folder);
    writeFileSync(join(folder, ".gitignore"), "*\n");
    rmSync(build, { recursive: true, force: true });
    for (const path of [state, build]) mkdirSync(path, { recursive: true, mode: 0o700 });
    return { state, build, unlock };
  } catch (error) {
    const isHeld = (error as { errcode?: number }).errcode === SQLITE_BUSY;
    const reason = isHeld ? "Another edgetick serve is using it. Stop that one first." : messageOf(error);
    return fail("bad_folder", `Cannot store data in ${folder}. ${reason}`);
  }
}
