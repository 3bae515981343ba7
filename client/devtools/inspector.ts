import { asJson } from "../../src/core/schema/json.ts";
import { element } from "./elements.ts";

/** A world can hold thousands of entities, and the filter finds the rest. */
const MAX_LINES = 100;

/** One line for each field of the world and for each entity, named as errors name them: `players[3]`. */
function* linesOf(world: object): Generator<string> {
  for (const [name, value] of Object.entries(world) as [string, unknown][]) {
    const isTable = value instanceof Object && Symbol.iterator in value && !("length" in value);
    if (!isTable) yield `${name} ${JSON.stringify(asJson(value))}`;
    else
      for (const { id, ...fields } of value as Iterable<{ id: number }>)
        yield `${name}[${id}] ${JSON.stringify(asJson(fields))}`;
  }
}

/** Shows a world as text. It reads the world only while it is open. */
export function inspector(read: () => object): { readonly row: HTMLElement; update(): void } {
  const filter = element("input", {
    type: "search",
    placeholder: "Filter",
    ariaLabel: "Filter the state",
    oninput: update,
  });
  const text = element("pre");
  const row = element("details", { ontoggle: update }, element("summary", {}, "Confirmed state"), filter, text);

  function update(): void {
    if (!row.open) return;
    const lines = [...linesOf(read())].filter((line) => line.includes(filter.value));
    const rest = lines.length > MAX_LINES ? [`and ${lines.length - MAX_LINES} more`] : [];
    const shown = [...lines.slice(0, MAX_LINES), ...rest].join("\n");
    // Replacing equal text would clear what the reader has selected.
    if (text.textContent !== shown) text.textContent = shown;
  }

  return { row, update };
}
