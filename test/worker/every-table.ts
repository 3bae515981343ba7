// Reads every table of every object from workerd's own files, so that no object can be overlooked.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { deserialize } from "node:v8";
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { replayFromRows } from "../../src/core/formats/replay-writer.ts";
import { recordsOf } from "../../src/core/formats/segment.ts";

/** Stored matches are bit-packed, so their text may begin at any bit of a byte. */
export function textsIn(bytes: Uint8Array): string[] {
  const shifted = (bits: number) => bytes.map((byte, at) => (byte << bits) | ((bytes[at + 1] ?? 0) >> (8 - bits)));
  return Array.from({ length: 8 }, (_, bits) => Buffer.from(shifted(bits)).toString("latin1"));
}

/** A patch may hold a text in pieces, so a replay is also decoded. */
export function textOfReplay(bytes: Uint8Array): string {
  const segments = decodeReplay(bytes).map((segment) => ({ ...segment, chunks: recordsOf(segment) }));
  return [JSON.stringify(segments), ...textsIn(bytes)].join("\n");
}

function* tablesIn(file: string): Generator<[table: string, text: string]> {
  const database = new DatabaseSync(file, { readOnly: true, readBigInts: true, timeout: 5000 });
  try {
    database.exec("BEGIN");
    for (const { name } of database.prepare("SELECT name FROM sqlite_schema WHERE type = 'table'").all()) {
      const rows = database.prepare(`SELECT * FROM "${String(name)}"`).all();
      const cells = rows.flatMap((row) => Object.values(row));
      yield [
        String(name),
        cells.flatMap((cell) => (cell instanceof Uint8Array ? textsIn(cell) : String(cell))).join("\n"),
      ];
      const stored = name === "_cf_KV" ? rows.filter(({ key }) => /^(segment|keyframe):/.test(String(key))) : [];
      const match = new Map(stored.map(({ key, value }) => [String(key), deserialize(value as Uint8Array)]));
      if (match.size > 0) yield ["a decoded match", textOfReplay(replayFromRows(match))];
    }
  } finally {
    database.close();
  }
}

/** The names of the tables, in any object, that hold one of these words in any case. */
export function tablesWith(storage: string, ...words: string[]): string[] {
  const files = readdirSync(storage, { recursive: true, encoding: "utf8" }).filter((file) => file.endsWith(".sqlite"));
  const found = files
    .flatMap((file) => [...tablesIn(join(storage, file))])
    .filter(([, text]) => words.some((word) => text.toLowerCase().includes(word.toLowerCase())));
  return [...new Set(found.map(([table]) => table))].sort();
}
