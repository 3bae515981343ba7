/** An unguessable 32-bit integer. */
export function entropy(): number {
  return crypto.getRandomValues(new Uint32Array(1))[0]!;
}

export function hex(bytes: Uint8Array): string {
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}
