/** Durable values by key. Changes made with no await between them are stored together or not at all. */
export interface KeyValueStore<Value> {
  all(): Iterable<Value>;
  put(key: string, value: Value): void;
  delete(key: string): void;
  /** Runs `work`, and stores its changes at the end, in fewer writes. It must not call another object meanwhile. */
  batch(work: () => void): void;
}

/** Converts between a value in memory and the JSON that is stored for it. */
export interface JsonCodec<Value> {
  encode(value: Value): string;
  decode(json: string): Value;
}
