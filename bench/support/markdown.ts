type Row = Readonly<Record<string, unknown>>;

const NUMERIC = /^\$?-?[\d,.]+[%×]?$|^$/;

function cellOf(value: unknown): string {
  return typeof value === "number"
    ? value.toLocaleString("en-US")
    : typeof value === "string"
      ? value
      : (JSON.stringify(value) ?? "");
}

/** What `console.table` takes, as an aligned Markdown table. An object's keys become the first column. */
export function markdownTable(table: readonly Row[] | Readonly<Record<string, Row>>): string {
  const rows: Row[] = Array.isArray(table)
    ? table
    : Object.entries(table).map(([name, row]) => ({ " ": name, ...row }));
  const names = [...new Set(rows.flatMap(Object.keys))].sort((a, b) => Number(b === " ") - Number(a === " "));
  const columns = names.map((name) => {
    const cells = rows.map((row) => cellOf(row[name]));
    const width = Math.max(3, name.length, ...cells.map(({ length }) => length));
    const numeric = cells.some(Boolean) && cells.every((cell) => NUMERIC.test(cell));
    const rule = numeric ? `${"-".repeat(width - 1)}:` : "-".repeat(width);
    return [name, rule, ...cells].map((cell) => (numeric ? cell.padStart(width) : cell.padEnd(width)));
  });
  return columns[0]!.map((_, line) => `| ${columns.map((column) => column[line]).join(" | ")} |`).join("\n");
}

/** Replaces what stands between a section's two markers. */
export function withSection(page: string, name: string, text: string): string {
  const [open, close] = [`<!-- bench:${name} -->`, `<!-- /bench:${name} -->`];
  const [start, end] = [page.indexOf(open), page.indexOf(close)];
  if (start < 0 || end < start) throw new Error(`The page needs the markers ${open} and ${close}.`);
  return `${page.slice(0, start)}${open}\n\n${text.trim().replace(/\n{3,}/g, "\n\n")}\n\n${page.slice(end)}`;
}
