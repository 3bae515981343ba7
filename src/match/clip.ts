// Cuts plain data down to a number of values, so that a huge state can be looked at every few seconds.

/** A list or a map of which only the first items were kept. */
export interface Cut {
  readonly path: string;
  readonly shown: number;
  readonly total: number;
}

/** A string counts as one value for each of this many characters. */
const CHARACTERS_A_VALUE = 32;

/** The number of values, counted only until it passes `limit`. */
function sizeOf(value: unknown, limit: number): number {
  if (typeof value === "string") return 1 + Math.floor(value.length / CHARACTERS_A_VALUE);
  if (typeof value !== "object" || value === null) return 1;
  let size = 1;
  for (const child of Array.isArray(value) ? value : Object.values(value))
    if ((size += sizeOf(child, limit - size)) > limit) break;
  return size;
}

/** The fields of a small object share the budget, so that one long list does not hide the fields after it. */
function clipFields(entries: [string, unknown][], budget: number, path: string, cuts: Cut[]): object {
  const sized = entries.map(([key, child]) => ({ key, child, size: sizeOf(child, budget) }));
  let left = budget;
  sized
    .toSorted((a, b) => a.size - b.size)
    .forEach((field, index) => {
      const share = Math.max(1, Math.floor(left / (sized.length - index)));
      field.child = clip(field.child, share, `${path}.${field.key}`, cuts);
      left -= Math.min(field.size, share);
    });
  return Object.fromEntries(sized.map(({ key, child }) => [key, child]));
}

/** Returns `value` with about `budget` values at most, and adds what it left out to `cuts`. */
export function clip(value: unknown, budget: number, path: string, cuts: Cut[]): unknown {
  if (sizeOf(value, budget) <= budget) return value;
  if (typeof value === "string") {
    cuts.push({ path, shown: budget * CHARACTERS_A_VALUE, total: value.length });
    return value.slice(0, budget * CHARACTERS_A_VALUE);
  }
  if (!Array.isArray(value)) {
    const entries = Object.entries(value as object);
    if (entries.length > budget) cuts.push({ path, shown: budget, total: entries.length });
    return clipFields(entries.slice(0, budget), budget, path, cuts);
  }
  let [shown, left] = [0, budget];
  while (shown < value.length && (left -= sizeOf(value[shown], left)) >= 0) shown++;
  const items = shown > 0 ? value.slice(0, shown) : [clip(value[0], budget, `${path}[0]`, cuts)];
  if (items.length < value.length) cuts.push({ path, shown: items.length, total: value.length });
  return items;
}
