// SHA-256 (FIPS 180-4). Web Crypto's is asynchronous, so a tick cannot wait for it, and pages served over HTTP lack it.

const BLOCK_BYTES = 64;

let constants: { initial: Int32Array; rounds: Int32Array } | undefined;

/** The standard's constants are the fractions of the roots of the first primes, and working them out is shorter. */
function computeConstants(): { initial: Int32Array; rounds: Int32Array } {
  const primes: number[] = [];
  for (let n = 2; primes.length < 64; n++) if (primes.every((prime) => n % prime)) primes.push(n);
  const fractionBits = (root: number): number => (root % 1) * 0x100000000;
  return {
    initial: Int32Array.from(primes.slice(0, 8), (prime) => fractionBits(Math.sqrt(prime))),
    rounds: Int32Array.from(primes, (prime) => fractionBits(cubeRoot(prime))),
  };
}

/** Newton's method, because Math.cbrt may differ between engines. */
function cubeRoot(x: number): number {
  let root = x;
  for (let step = 0; step < 32; step++) root = (2 * root + x / (root * root)) / 3;
  return root;
}

function rotate(word: number, bits: number): number {
  return (word >>> bits) | (word << (32 - bits));
}

/** The 32-byte SHA-256 digest of `bytes`. */
export function sha256(bytes: Uint8Array): Uint8Array {
  const { initial, rounds } = (constants ??= computeConstants());

  // The message, a set bit, zeros, and its length in bits as the last eight bytes of a block.
  const padded = new Uint8Array(Math.ceil((bytes.length + 9) / BLOCK_BYTES) * BLOCK_BYTES);
  const view = new DataView(padded.buffer);
  padded.set(bytes);
  padded[bytes.length] = 0x80;
  view.setUint32(padded.length - 8, bytes.length / 0x20000000);
  view.setUint32(padded.length - 4, bytes.length * 8);

  const state = initial.slice();
  const words = new Int32Array(64);
  for (let offset = 0; offset < padded.length; offset += BLOCK_BYTES) {
    for (let i = 0; i < 16; i++) words[i] = view.getInt32(offset + i * 4);
    for (let i = 16; i < 64; i++) {
      const early = words[i - 15]!;
      const late = words[i - 2]!;
      const earlyMix = rotate(early, 7) ^ rotate(early, 18) ^ (early >>> 3);
      const lateMix = rotate(late, 17) ^ rotate(late, 19) ^ (late >>> 10);
      words[i] = words[i - 16]! + earlyMix + words[i - 7]! + lateMix;
    }

    let [a = 0, b = 0, c = 0, d = 0, e = 0, f = 0, g = 0, h = 0] = state;
    for (let i = 0; i < 64; i++) {
      const first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) + rounds[i]! + words[i]!;
      const second = (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
      h = g;
      g = f;
      f = e;
      e = (d + first) | 0;
      d = c;
      c = b;
      b = a;
      a = (first + second) | 0;
    }
    [a, b, c, d, e, f, g, h].forEach((word, i) => (state[i]! += word));
  }

  state.forEach((word, i) => view.setInt32(i * 4, word));
  return padded.slice(0, 32);
}
