// Seeded arguments for `math`, made with exact operations only, so that every engine makes the same ones.

export const SPECIAL_VALUES = [0, 5e-324, 1e-300, 0.5, 1, 2, 3, 2.5, 1101, 1102, 1e300, Number.MAX_VALUE, Infinity]
  .flatMap((value) => [value, -value])
  .concat(NaN);

export function mathSamples(count: number) {
  let state = 1;
  const word = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return state >>> 0;
  };
  const within = (limit: number) => ((word() + word() / 0x100000000) / 0x80000000 - 1) * limit;
  const bits = new DataView(new ArrayBuffer(8));
  const anyDouble = () => {
    bits.setUint32(0, word());
    bits.setUint32(4, word());
    return bits.getFloat64(0);
  };
  const nearOne = () => 1 - Math.abs(within(1)) / (word() + 1);
  const draw = (...kinds: (() => number[])[]) => kinds.flatMap((kind) => Array.from({ length: count }, kind));

  const angles = draw(
    () => [within(7)],
    () => [within(2e6)],
    () => [anyDouble()],
    () => [Math.round(within(1000)) * (Math.PI / 2)],
  );
  const ratios = draw(
    () => [within(1)],
    () => [nearOne()],
    () => [1 / anyDouble()],
  );
  const numbers = draw(
    () => [within(4)],
    () => [nearOne()],
    () => [anyDouble()],
  );
  const points = draw(
    () => [within(2048), within(2048)],
    () => [anyDouble(), anyDouble()],
    () => [within(1e-160), within(1e-160)],
    () => [within(1e160), within(1e160)],
  );
  return {
    sin: angles,
    cos: angles,
    tan: angles,
    asin: ratios,
    acos: ratios,
    atan: numbers,
    atan2: points,
    hypot: points.concat(draw(() => [within(99), within(99), within(99)])),
    sqrt: numbers,
    exp: draw(
      () => [within(2)],
      () => [within(760)],
      () => [anyDouble()],
    ),
    log: numbers,
    pow: draw(
      () => [within(100), within(8)],
      () => [within(2), within(64)],
      () => [within(2), Math.round(within(64))],
      () => [within(2), Math.round(within(2000))],
      () => [anyDouble(), within(1)],
      () => [nearOne(), within(1e12)],
    ),
  };
}
