// Splits a segment's bytes into rows of storage, and joins them again.

export const SEGMENT_PREFIX = "segment:";
/** Half of the platform's 2 MB, which local workerd does not enforce. */
const ROW_BYTES = 1_000_000;
const PART_DIGITS = 3;

export function rowKey(segment: number, part: number): string {
  return `${SEGMENT_PREFIX}${String(segment).padStart(8, "0")}:${String(part).padStart(PART_DIGITS, "0")}`;
}

/** The prefix that all the rows of this key's segment share. */
export function segmentPrefixOf(key: string): string {
  return key.slice(0, -PART_DIGITS);
}

export function splitIntoRows(segment: number, bytes: Uint8Array): Map<string, Uint8Array> {
  const rows = new Map<string, Uint8Array>();
  // Copies, since storing a view would store the whole buffer behind it.
  for (let at = 0; at < bytes.length; at += ROW_BYTES)
    rows.set(rowKey(segment, rows.size), bytes.slice(at, at + ROW_BYTES));
  return rows;
}

export interface JoinedRows {
  readonly segment: number;
  readonly rowCount: number;
  readonly bytes: Uint8Array;
}

/** Each segment's bytes, in order. */
export function joinRows(rows: ReadonlyMap<string, Uint8Array>): JoinedRows[] {
  const parts = new Map<number, Uint8Array[]>();
  for (const key of [...rows.keys()].filter((name) => name.startsWith(SEGMENT_PREFIX)).sort()) {
    const segment = Number(key.split(":")[1]);
    parts.set(segment, [...(parts.get(segment) ?? []), rows.get(key)!]);
  }
  return [...parts].map(([segment, pieces]) => {
    const bytes = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
    let at = 0;
    for (const piece of pieces) {
      bytes.set(piece, at);
      at += piece.length;
    }
    return { segment, rowCount: pieces.length, bytes };
  });
}
