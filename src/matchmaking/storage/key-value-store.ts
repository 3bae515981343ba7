/** Durable rows of JSON. Changes made with no await between them are stored together or not at all. */
export interface KeyValueStore<Row> {
  all(): Iterable<Row>;
  put(key: string, row: Row): void;
  delete(key: string): void;
}
