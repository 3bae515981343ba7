// Seeded random schemas, values and changes, with a plain model of what each viewer should see.
import { t } from "edgetick";

const TEXTS = ["", "a", "Zoë", "名前", "🙂🙃", "\uFEFFx", "__proto__", "constructor", "10", "9", "<b>", "a\u0000b"];
const FLOATS = [0, -0, 1, -1, 0.1, 1e-300, -1e300, 2 ** 53, 2 ** 48, Infinity, 123456.789];
const SAFE = Number.MAX_SAFE_INTEGER;

const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/** Each node has its `field`, can `make` a value, and can `change` one in place as a rule would. */
function leaf(field, make, nudge = (_value, random) => make(random)) {
  return { field, make, change: (value, random) => (random() < 0.7 ? nudge(value, random) : make(random)) };
}

function numberNode(random) {
  const [min, max] = random.pick([
    [0, 1],
    [5, 5],
    [-3, 200],
    [0, 2 ** 32],
    [-(2 ** 48), 2 ** 48],
    [-SAFE, SAFE],
    [SAFE - 9, SAFE],
  ]);
  const step = random.pick([1 / 16, 0.1, 0.3, 5]);
  const drift = random.range(-9, 9);
  const steady = (value) => value + drift;
  return random.pick([
    leaf(t.int(min, max), (r) => r.pick([min, max, min - 7, r.range(min, max)]), steady),
    leaf(t.fixed(-100, 1000, step), (r) => r.range(-200, 1100), steady),
    leaf(t.angle(), (r) => r.range(-20, 20), steady),
    leaf(t.float(), (r) => r.pick(FLOATS), steady),
    leaf(t.seat(), (r) => r.int(0, 7)),
    leaf(t.ref(), (r) => r.int(0, 5000)),
  ]);
}

function quatNode() {
  const part = (r) => r.pick([0, 1, -1, r.range(-1, 1)]);
  const make = (r) => ({ x: part(r), y: part(r), z: r.pick([1, -1, 0.3]), w: part(r) });
  return leaf(t.quat(), make, (quat) => Object.assign(quat, { x: quat.x + 0.01 }));
}

function bytesNode() {
  const make = (r) => new Uint8Array(r.pick([0, 1, 3, 3, 7, 7, 256, 259])).fill(r.int(0, 255));
  return leaf(t.bytes(259), make, (bytes, r) => bytes.fill(r.int(0, 255), -r.int(1, 5)));
}

function listNode(item) {
  const change = (list, random) => {
    const at = random.int(0, list.length);
    random.pick([
      () => list.push(item.make(random)),
      () => list.shift(),
      () => list.unshift(item.make(random)),
      () => list.splice(at, random.int(0, 3), ...times(random.int(0, 2), () => item.make(random))),
      () => list.reverse(),
      () => list.sort((a, b) => (JSON.stringify(a) < JSON.stringify(b) ? -1 : 1)),
      () => at < list.length && list.push(list[at]),
      () => at < list.length && (list[at] = item.change(list[at], random)),
    ])();
    list.length = Math.min(list.length, 8);
    return list;
  };
  return { field: t.list(item.field, 8), make: (random) => times(random.int(0, 5), () => item.make(random)), change };
}

function mapNode(item) {
  const make = (random) => Object.fromEntries(times(random.int(0, 4), () => [random.pick(TEXTS), item.make(random)]));
  const change = (map, random) => {
    const key = random.pick(TEXTS);
    const has = Object.hasOwn(map, key);
    const value = has && random() < 0.5 ? item.change(map[key], random) : item.make(random);
    if (has) delete map[key];
    if (random() < 0.7)
      Object.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
    return map;
  };
  return { field: t.map(item.field, TEXTS.length), make, change };
}

export function structNode(random, depth, mayHide = false) {
  const children = times(random.int(1, 4), (index) => {
    const node = anyNode(random, depth, mayHide);
    const hidden = mayHide && !node.children && random() < 0.25 ? random.pick(["ownerOnly", "teamOnly"]) : null;
    return { ...node, name: `f${index}`, hidden, field: hidden ? node.field[hidden]() : node.field };
  });
  return {
    children,
    field: Object.fromEntries(children.map(({ name, field }) => [name, field])),
    make: (r) => Object.fromEntries(children.map(({ name, make }) => [name, make(r)])),
    change(object, r) {
      for (const { name, change } of children) if (r() < 0.6) object[name] = change(object[name], r);
      return object;
    },
  };
}

function anyNode(random, depth, mayHide) {
  const kind = random.int(0, depth > 0 ? 9 : 5);
  if (kind < 3) return numberNode(random);
  if (kind === 3 && random() < 0.5) return quatNode();
  if (kind === 3) return leaf(t.bool(), (r) => r() < 0.5);
  if (kind === 4 && random() < 0.5) return bytesNode();
  if (kind === 4) return leaf(t.enum(["a", "b", "c"]), (r) => r.pick(["a", "b", "c"]));
  if (kind === 5) return leaf(t.string(12), (r) => r.pick([...TEXTS, "\uD83D"]));
  if (kind === 6) return structNode(random, depth - 1, mayHide);
  const item = anyNode(random, depth - 1, false);
  if (kind === 7) return listNode(item);
  if (kind === 8) return mapNode(item);
  const make = (r) => (r() < 0.3 ? null : item.make(r));
  return {
    field: t.optional(item.field),
    make,
    change: (value, r) => (value === null || r() < 0.3 ? make(r) : item.change(value, r)),
  };
}

/** The part of an object that a viewer with these rights may see, worked out without the engine's filter. */
export function visiblePart({ children }, object, rights) {
  const shown = children.filter(({ hidden }) => !hidden || rights[hidden]);
  return Object.fromEntries(
    shown.map((child) => [
      child.name,
      child.children ? visiblePart(child, object[child.name], rights) : object[child.name],
    ]),
  );
}
