// The "Snapshots" section of docs/protocol.md. Like protocol-values.ts, it is written from the page alone.
import { readChange, readValue, round, wrap } from "./protocol-values.ts";

const REMOVALS = ["despawned", "hidden", "again"];

export function columnsOf(fields, path = []) {
  return Object.entries(fields).flatMap(([key, field]) =>
    field.kind === "object" ? columnsOf(field.fields, [...path, key]) : [{ field, path: [...path, key] }],
  );
}

/** `tables` holds each table's columns. `note` hears which of the page's branches were taken. */
export function readSnapshot(reader, tables, last, older, note) {
  const tick = last.tick + (reader.flag() ? 1 : reader.u(0));
  const ratio = !older || last.tick === older.tick ? 0 : (tick - last.tick) / (last.tick - older.tick);
  if (ratio !== 0 && ratio !== 1) note("uneven ticks");
  const rows = tables.map((columns, index) =>
    reader.flag()
      ? readTable(reader, columns, last.rows[index], older?.rows[index] ?? [], ratio, note)
      : last.rows[index],
  );
  return { tick, rows };
}

function readTable(reader, columns, lastRows, olderRows, ratio, note) {
  const { removed, added } = reader.flag() ? readMembership(reader, columns, note) : { removed: [], added: [] };
  const staying = lastRows.filter((_, place) => !removed.includes(place));
  const active = columns.flatMap(({ field }, index) => {
    if (!reader.flag()) return [];
    return [
      field.kind === "counted" ? { field, index, extrapolated: reader.flag(), k: reader.u(0) } : { field, index },
    ];
  });
  const rows = staying.map((row) => {
    const before = olderRows.find(({ id }) => id === row.id);
    const cells = [...row.cells];
    for (const { field, index, extrapolated } of active) {
      if (!extrapolated || cells[index] === undefined || before?.cells[index] === undefined) continue;
      note(field.wraps ? "extrapolated angle" : "extrapolated");
      cells[index] = predict(field, cells[index], before.cells[index], ratio);
    }
    return { ...row, cells };
  });
  if (active.length > 0) readDirtyRows(reader, rows, active, note);
  return [...rows, ...added].sort((a, b) => a.id - b.id);
}

function readMembership(reader, columns, note) {
  let [place, id] = [-1, -1];
  const removed = reader.list(() => {
    place += reader.u(0) + 1;
    note(REMOVALS[reader.u(0)]);
    return place;
  });
  const added = reader.list(() => ({
    id: (id += reader.u(0) + 1),
    owner: reader.u(0) - 1,
    cells: columns.map(({ field }) => (!field.hidden || reader.flag() ? readValue(reader, field) : undefined)),
  }));
  return { removed, added };
}

export function predict({ wraps, low, high }, last, older, ratio) {
  if (wraps) return wrap(last + round(wrap(last - older) * ratio));
  return Math.min(high, Math.max(low, last + round((last - older) * ratio)));
}

function readDirtyRows(reader, rows, active, note) {
  const every = reader.flag();
  const count = every ? rows.length : reader.u(0);
  const gapOrder = every || count === 0 ? 0 : reader.u(0);
  note(every ? "every row dirty" : count === 0 ? "no row dirty" : "some rows dirty");
  for (let done = 0, place = -1; done < count; done++) {
    const { cells } = rows[(place += 1 + (every ? 0 : reader.u(gapOrder)))];
    for (const { field, index, k } of active) {
      if (field.kind === "counted") {
        const residual = reader.s(k);
        if (cells[index] === undefined) note("residual of an absent cell");
        else cells[index] = field.wraps ? wrap(cells[index] + residual) : cells[index] + residual;
      } else if (reader.flag()) cells[index] = readChange(reader, field, cells[index]);
    }
  }
}

/** A row's cells as the nested object that the game knows. */
export function showRow(columns, cells) {
  const shown = {};
  for (const [index, { field, path }] of columns.entries()) {
    if (cells[index] === undefined) continue;
    path.slice(0, -1).reduce((parent, key) => (parent[key] ??= {}), shown)[path.at(-1)] = field.show(cells[index]);
  }
  return shown;
}
