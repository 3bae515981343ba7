/**
 * Whether two selections hold the same data. Arrays, bytes, plain objects, tables, maps and sets are compared by what they
 * hold, in order. Anything else may keep state out of sight, so it equals only itself.
 * A table is a plain object whose one key holds its entities.
 */
export function isSameData(a: unknown, b: unknown): boolean {
  if (Object.is(a, b)) return true;
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return false;
  const prototype: unknown = Object.getPrototypeOf(a);
  if (prototype !== Object.getPrototypeOf(b)) return false;
  if (Array.isArray(a) || a instanceof Uint8Array) {
    const other = b as unknown[];
    return a.length === other.length && a.every((item: unknown, index: number) => isSameData(item, other[index]));
  }
  if (a instanceof Map || a instanceof Set) return isSameData([...a], [...(b as Iterable<unknown>)]);
  return (prototype === Object.prototype || prototype === null) && isSameData(Object.entries(a), Object.entries(b));
}
