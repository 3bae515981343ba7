// One workerd for a test file, and the ways that its tests talk to it.
import { readFileSync } from "node:fs";
import { afterAll, afterEach, beforeAll, vi } from "vitest";
import type { Match } from "../../client/index.ts";
import { type Deploy, type Workerd, startWorkerd } from "./workerd.ts";

/** Waits for a check to pass. The time allowed only catches a hang. */
export const eventually = <Value>(check: () => Value | Promise<Value>) =>
  vi.waitFor(check, { timeout: 20_000, interval: 25 });

export function hosted(deploy: Deploy = {}) {
  let workerd: Workerd;
  const matches: Pick<Match, "leave">[] = [];
  beforeAll(async () => void (workerd = await startWorkerd(deploy)));
  afterEach(() => matches.splice(0).forEach((match) => match.leave()));
  afterAll(() => workerd?.close());

  async function http(
    method: string,
    path: string,
    token?: string,
    body?: unknown,
    headers: Record<string, string> = {},
  ) {
    const response = await fetch(workerd.url + path, {
      method,
      headers: {
        ...(token && { authorization: `Bearer ${token}` }),
        ...(body !== undefined && { "content-type": "application/json" }),
        ...headers,
      },
      ...(body !== undefined && { body: typeof body === "string" ? body : JSON.stringify(body) }),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, headers: response.headers, body: isJson ? JSON.parse(text) : text };
  }

  async function control(name: string, ...args: unknown[]) {
    const { body } = await http("POST", `/control/${name}`, undefined, args);
    if (body.error) throw new Error(body.error);
    return body.value;
  }

  const guest = async (): Promise<string> => (await http("POST", "/v1/guests")).body.token;
  const object = (className: string, name: string) => {
    const call = (method: string, ...args: unknown[]) => control("call", className, name, method, ...args);
    return {
      call,
      boots: (): Promise<number> => control("boots", className, name),
      crash: () => call("crash").catch(() => {}),
      evict: () => workerd.miniflare.unsafeEvictDurableObject("game", className, { name, webSockets: "hibernate" }),
    };
  };

  /** Replaces an object's tables with a dump from test/fixtures, runs `more` on them, and restarts the object. */
  async function load(className: string, name: string, fixture: string, more = "") {
    const target = object(className, name);
    const tables: { name: string }[] = await target.call(
      "sql",
      "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB '_*' AND name NOT GLOB 'sqlite*'",
    );
    const dump = readFileSync(new URL(`../fixtures/${fixture}`, import.meta.url), "utf8");
    await target.call("sql", `${tables.map((table) => `DROP TABLE ${table.name};`).join("")}${dump}${more}`.trim());
    await target.crash();
    return target;
  }

  return {
    get workerd() {
      return workerd;
    },
    get url() {
      return workerd.url;
    },
    http,
    control,
    object,
    load,
    guest,
    guests: (count: number) => Promise.all(Array.from({ length: count }, guest)),
    /** Leaves the match when the test ends. */
    async keep<Kept extends Pick<Match, "leave">>(joining: Promise<Kept>) {
      const match = await joining;
      matches.push(match);
      return match;
    },
  };
}
