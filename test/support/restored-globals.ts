// Fails a file that leaves a global replaced. Files share a process, so a later one would otherwise hang or fail.
import { afterAll, expect, vi } from "vitest";

const watched = () => ({
  setTimeout,
  clearTimeout,
  setInterval,
  setImmediate,
  fetch,
  WebSocket,
  Request,
  Response,
  Date,
  "Date.now": Date.now,
  "performance.now": Reflect.get(performance, "now"),
  "Math.random": Math.random,
});
const before = watched();

afterAll(() => {
  // Vitest does this after each file too. A spy on a fake timer then brings that fake back.
  vi.restoreAllMocks();
  const replaced = Object.entries(watched()).filter(([name, value]) => value !== before[name]);
  expect(
    replaced.map(([name]) => name),
    "globals that this file left replaced",
  ).toEqual([]);
});
