import { sha256 } from "../../src/core/codec/sha256.ts";
import { fixed } from "../../src/core/math/fixed.ts";
import { math } from "../../src/core/math/index.ts";
import { SPECIAL_VALUES, mathSamples } from "./math-samples.ts";

function digest(values: number[]) {
  const view = new DataView(new ArrayBuffer(values.length * 8));
  // The bits of a NaN are not specified, and no program can tell them apart as numbers.
  values.forEach((value, i) => view.setFloat64(i * 8, Number.isNaN(value) ? 12345 : value));
  return sha256(new Uint8Array(view.buffer)).join();
}

/** A digest of each function's results. It runs in a bare shell too. */
export function mathDigests() {
  const samples = mathSamples(1000);
  const special = SPECIAL_VALUES.flatMap((first) => SPECIAL_VALUES.map((second) => [first, second, 0.1]));
  const digests: Record<string, string> = {};
  for (const [name, fn] of Object.entries(math)) {
    const cases = samples[name as keyof typeof samples] ?? samples.hypot;
    digests[name] = digest(cases.concat(special).map((args) => Reflect.apply(fn, undefined, args)));
  }
  const pairs = samples.atan2.slice(0, 1000).map((point) => point.map(fixed.from) as [number, number]);
  digests.fixed = digest(pairs.flatMap(([a, b]) => [fixed.mul(a, b), fixed.div(a, b), fixed.sqrt(Math.abs(a))]));
  return digests;
}
