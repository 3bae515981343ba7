export type SqlValue = string | number | null;

/**
 * One object's SQLite database. Writes made with no await between them are stored together or not at all. The host
 * holds back the object's answers and calls until its earlier writes are durable.
 */
export interface Sql {
  /** Runs one statement and returns all its rows. */
  query<Row>(statement: string, ...values: SqlValue[]): Row[];
  /** Reads the rows of a SELECT one at a time, so that a large table is not in memory twice. */
  scan<Row>(statement: string): Iterable<Row>;
  /** Runs `work`, and undoes its writes if it throws. */
  transaction(work: () => void): void;
  /** The size of the pages in use. It falls when deleted rows free a page. */
  sizeBytes(): number;
}
