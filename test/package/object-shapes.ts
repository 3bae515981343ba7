// Works out, from the sources, which property names can meet on one object.
import { globSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parseAst } from "vitest/node";
import { ROOT } from "../../scripts/entry-points.js";

export interface Shape {
  readonly path: string;
  readonly names: readonly string[];
}

function* nodesOf(node) {
  if (node.type) yield node;
  for (const child of Object.values(node)) if (child && typeof child === "object") yield* nodesOf(child);
}

const namesOf = (members): string[] =>
  members.flatMap(({ key, computed }) => (key?.type === "Identifier" && !computed ? [key.name] : []));

/** Whether a property is read from a cast, which may be of any shape. */
function isUncertain({ object }): boolean {
  return (object.type === "ParenthesizedExpression" ? object.expression : object).type === "TSAsExpression";
}

/**
 * `shapes` has each object literal, class, interface and object type, with what it inherits.
 * `loose` has the names that may be put on, or looked for on, an object of another shape: those that are optional or
 * are read from a cast, and those that join a spread, an intersection or an `Object.assign`.
 */
export function readShapes(): { shapes: Shape[]; loose: Set<string> } {
  const found = [];
  // Whether something is a game is told by its layout.
  const loose = new Set(["layout"]);
  const loosen = (members) => namesOf(members ?? []).forEach((name) => loose.add(name));
  const paths = globSync("{src,client}/**/*.ts", { cwd: ROOT }).filter((path) => !/generated|\.d\.ts/.test(path));
  for (const path of paths) {
    for (const node of nodesOf(parseAst(readFileSync(join(ROOT, path), "utf8"), { lang: "ts" }))) {
      if (node.type === "TSIntersectionType") node.types.forEach((type) => loosen(type.members));
      if (node.callee?.property?.name === "assign") node.arguments.forEach((given) => loosen(given.properties));
      if (node.type === "MemberExpression" && !node.computed && isUncertain(node)) loose.add(node.property.name);
      const isNamed = /^(Class|TSInterface)(Declaration|Expression)$/.test(node.type);
      const members = isNamed ? node.body.body : node.type === "ObjectExpression" ? node.properties : node.members;
      if (!members) continue;
      const hasSpread = members.some(({ type }) => type === "SpreadElement");
      loosen(members.filter(({ optional }) => optional || hasSpread));
      const bases = [node.superClass, ...(node.extends ?? []).map(({ expression }) => expression)];
      found.push({ path, id: node.id?.name, bases: bases.flatMap((base) => base?.name ?? []), own: namesOf(members) });
    }
  }
  const withInherited = (shape): string[] => [
    ...shape.own,
    ...shape.bases.flatMap((base) =>
      found.filter((other) => other.id === base && other !== shape).flatMap(withInherited),
    ),
  ];
  return { shapes: found.map((shape) => ({ path: shape.path, names: withInherited(shape) })), loose };
}
