/**
 * A stable sort by a number, in linear time when the numbers are spread out, as skills and waits are. It deals the items
 * into as many buckets as there are items, and compares only within each.
 */
export function sortedBy<Item>(items: readonly Item[], keyOf: (item: Item) => number): Item[] {
  const keys = Float64Array.from(items, keyOf);
  const least = keys.reduce((a, b) => Math.min(a, b), Infinity);
  const span = keys.reduce((a, b) => Math.max(a, b), -Infinity) - least || 1;
  const bucketOf = (key: number): number => Math.floor(((key - least) / span) * (keys.length - 1));

  const starts = new Int32Array(keys.length + 1);
  for (const key of keys) starts[bucketOf(key) + 1]!++;
  for (let bucket = 1; bucket < starts.length; bucket++) starts[bucket]! += starts[bucket - 1]!;
  const order = new Int32Array(keys.length);
  const next = starts.slice();
  keys.forEach((key, index) => (order[next[bucketOf(key)]!++] = index));

  const compare = (a: number, b: number): number => keys[a]! - keys[b]! || a - b;
  for (let bucket = 0; bucket < keys.length; bucket++) {
    if (starts[bucket + 1]! - starts[bucket]! > 1) order.subarray(starts[bucket], starts[bucket + 1]).sort(compare);
  }
  return Array.from(order, (index) => items[index]!);
}
