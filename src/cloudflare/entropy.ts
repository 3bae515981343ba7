/** Random words, fetched in batches. Each connection needs four a second, and a batch costs about as much as one. */
const pool = new Uint32Array(256);
let unused = 0;

/** An unguessable 32-bit integer. */
export function entropy(): number {
  if (unused === 0) unused = crypto.getRandomValues(pool).length;
  return pool[--unused]!;
}
