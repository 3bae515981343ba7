// A scene as bytes: a count, that many 64-bit floats of the binding's own state, and then Rapier's snapshot.
import { hashText } from "../core/codec/hash.ts";
import { fail } from "../core/errors.ts";
import { PICTURE_LENGTH } from "./channel.ts";
import type { Instance } from "./instances.ts";
import type { World } from "./native.ts";
import { Pairs } from "./pairs.ts";
import type { Plan } from "./plan.ts";
import type { Link, Scene } from "./scene.ts";

/** Raise it when the numbers below change. */
const FORMAT = 1;
const NUMBER_BYTES = 8;

/** A hash of all that must be the same for the bytes to mean the same. */
function signatureOf({ space, tables }: Plan, { version }: Instance): number {
  const bound = tables.map(({ name, channels, joints }) => [
    name,
    channels.map(({ quantity, names }) => [quantity, names]),
    joints.map(([field]) => field),
  ]);
  return hashText(JSON.stringify([FORMAT, version, space.dimensions, bound]));
}

export function saveScene(plan: Plan, { instance, world, links, pairs, parts, partOf }: Scene): Uint8Array {
  const numbers = [0, signatureOf(plan, instance), parts.length];
  for (const name of parts) numbers.push(name.length, ...name.split("").map((unit) => unit.charCodeAt(0)));
  numbers.push(partOf.size);
  partOf.forEach((place, handle) => numbers.push(handle, place));
  numbers.push(links.size);
  for (const { id, table, body, shape, isDisturbed, isAwake, picture, joints } of links.values()) {
    numbers.push(id, plan.tables.indexOf(table), body.handle, shape, Number(isDisturbed), Number(isAwake));
    for (let index = 0; index < PICTURE_LENGTH; index++) numbers.push(picture[index]!);
    for (const joint of joints) numbers.push(...(joint ?? [0, 0]));
  }
  numbers.push(pairs.size);
  for (const { a, b, count, isTouching, wasTouching } of pairs.all())
    numbers.push(a, b, count, Number(isTouching), Number(wasTouching));
  numbers[0] = numbers.length;
  const snapshot = world.takeSnapshot();
  const bytes = new Uint8Array(numbers.length * NUMBER_BYTES + snapshot.length);
  new Float64Array(bytes.buffer, 0, numbers.length).set(numbers);
  bytes.set(snapshot, numbers.length * NUMBER_BYTES);
  return bytes;
}

/** As `World.restoreSnapshot`, which leaves two objects for the garbage collector to free. */
function restoreWorld({ api }: Instance, snapshot: Uint8Array): World {
  const pipeline = new api.SerializationPipeline();
  const raw = pipeline.raw.deserializeAll(snapshot);
  pipeline.free();
  if (!raw) fail("bad_value", "rapier: the saved bytes are not a snapshot of a world.");
  const world = api.World.fromRaw(raw);
  raw.free();
  return world;
}

/** Null if another version of Rapier, or another binding, saved the bytes. */
export function restoreScene(plan: Plan, bytes: Uint8Array): Scene | null {
  const instance = plan.space.instance();
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  let cursor = 0;
  const next = (): number => view.getFloat64(NUMBER_BYTES * cursor++, true);
  const list = <Item>(read: () => Item): Item[] => {
    const items: Item[] = [];
    for (let left = next(); left > 0; left--) items.push(read());
    return items;
  };
  const snapshot = bytes.subarray(next() * NUMBER_BYTES);
  if (next() !== signatureOf(plan, instance)) return null;
  const parts = list(() => String.fromCharCode(...list(next)));
  const partOf = new Map(list(() => [next(), next()] as const));
  const world = restoreWorld(instance, snapshot);
  const readLink = (): [number, Link] => {
    const [id, table, body, shape] = [next(), plan.tables[next()]!, world.getRigidBody(next()), next()];
    const [isDisturbed, isAwake, picture] = [next() > 0, next() > 0, new Float64Array(PICTURE_LENGTH)];
    for (let index = 0; index < PICTURE_LENGTH; index++) picture[index] = next();
    const joints = table.joints.map(() => [next(), next()] as const).map((joint) => (joint[0] ? joint : null));
    return [
      id,
      { id, table, body, picture, shape, joints, isDisturbed, isAwake, step: "idle", row: null, declaredType: null },
    ];
  };
  try {
    const links = new Map(list(readLink));
    const pairs = list(() => ({
      a: next(),
      b: next(),
      count: next(),
      isTouching: next() > 0,
      wasTouching: next() > 0,
    }));
    return { instance, world, links, pairs: new Pairs(pairs), parts, partOf };
  } catch (error) {
    instance.release(() => world.free());
    throw error;
  }
}
