// Copies a project's static files for workerd, which would follow any link. A later build then cannot change them either.
import { copyFileSync, existsSync, mkdirSync, readdirSync, realpathSync, statSync } from "node:fs";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";

/** Other hidden files, such as .env and .git, are never meant for the public. */
const PUBLIC_DOT_NAMES = [".well-known", ".assetsignore"];

/** The path with every link followed, as far as it exists. */
function realPathOf(path: string): string {
  return existsSync(path) || path === dirname(path)
    ? realpathSync(path)
    : join(realPathOf(dirname(path)), basename(path));
}

/** Whether `path` is that folder or is under it, once links are followed. */
export function isInside(folder: string, path: string): boolean {
  const way = relative(realPathOf(resolve(folder)), realPathOf(resolve(path)));
  return way.split(sep)[0] !== ".." && !isAbsolute(way);
}

const isHidden = (name: string): boolean => name.startsWith(".") && !PUBLIC_DOT_NAMES.includes(name);

/** Returns the paths that it left out: hidden files, and links that lead out of the folder, nowhere or in a circle. */
export function copyStaticFiles(source: string, target: string): string[] {
  const root = realpathSync(source);
  const leftOut: string[] = [];

  function copyFolder(path: string, ancestors: readonly string[]): void {
    mkdirSync(join(target, path));
    for (const name of readdirSync(join(root, path))) {
      const entry = join(path, name);
      const real = existsSync(join(root, entry)) ? realpathSync(join(root, entry)) : undefined;
      const isPublic = real && isInside(root, real) && ![name, ...relative(root, real).split(sep)].some(isHidden);
      const kind = isPublic && !ancestors.includes(real) ? statSync(real) : undefined;
      if (kind?.isDirectory()) copyFolder(entry, [...ancestors, real!]);
      else if (kind?.isFile()) copyFileSync(real!, join(target, entry));
      else leftOut.push(entry);
    }
  }

  copyFolder("", [root]);
  return leftOut;
}
