/** A value as it is in JSON, where bytes are an array of numbers. */
export type AsJson<T> =
  T extends Readonly<Uint8Array> ? readonly number[] : T extends object ? { [K in keyof T]: AsJson<T[K]> } : T;

/** Turns bytes into arrays, which `JSON.stringify` would make objects with a key for each byte. `pack` takes either. */
export function asJson<T>(value: T): AsJson<T> {
  if (!value || typeof value !== "object") return value as AsJson<T>;
  if (value instanceof Uint8Array) return Array.from(value) as AsJson<T>;
  if (Array.isArray(value)) return value.map(asJson) as AsJson<T>;
  return Object.fromEntries(Object.entries(value).map(([key, part]) => [key, asJson(part as unknown)])) as AsJson<T>;
}
