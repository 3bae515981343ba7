// Puts the globals that the client and the routes use on virtual time, so that both run unchanged.
import { AsyncLocalStorage } from "node:async_hooks";

/** The page whose code is running. Timers, requests and sockets belong to it, and end with it. */
export const runningPage = new AsyncLocalStorage();

/** Node's Response streams its body, which would be most of a seed's cost. It also refuses the status 101. */
class TextResponse {
  constructor(body, { status = 200, headers, webSocket } = {}) {
    Object.assign(this, { body, status, webSocket, ok: status < 300, headers: new Headers(headers) });
  }

  async json() {
    return JSON.parse(this.body);
  }
}

export class TextRequest {
  constructor(url, { method = "GET", headers, body = null } = {}) {
    Object.assign(this, { url, method, body, headers: new Headers(headers) });
    if (body) this.headers.set("content-length", String(body.length));
  }

  async text() {
    return this.body ?? "";
  }

  async json() {
    return JSON.parse(this.body);
  }
}

/** Runs `work` with the globals replaced. `log` gets what is written to the console. */
export async function withVirtualGlobals(run, log, work) {
  const page = () => runningPage.getStore();
  const replacements = [
    [Date, "now", () => Math.floor(run.nowMs)],
    [performance, "now", () => run.nowMs - (page()?.openedAtMs ?? 0)],
    [crypto, "randomUUID", run.uuid],
    [crypto, "getRandomValues", (words) => (words.forEach((_, at) => (words[at] = run.entropy())), words)],
    [console, "error", log],
    [console, "warn", log],
    [globalThis, "setTimeout", (task, delayMs = 0) => (page() ?? run).after(delayMs, task)],
    [globalThis, "clearTimeout", (cancel) => cancel?.()],
    [globalThis, "fetch", (url, init) => page().fetch(url, init)],
    [globalThis, "reportError", (error) => run.fail("nothing throws", error.stack)],
    [globalThis, "Request", TextRequest],
    [globalThis, "Response", TextResponse],
    [
      globalThis,
      "WebSocket",
      function (url) {
        return page().connect(url);
      },
    ],
  ];
  const originals = replacements.map(([owner, name]) => Object.getOwnPropertyDescriptor(owner, name));
  const onRejection = (error) => run.fail("nothing throws", `Unhandled: ${error?.stack}`);
  for (const [owner, name, value] of replacements)
    Object.defineProperty(owner, name, { value, configurable: true, writable: true });
  process.on("unhandledRejection", onRejection);
  try {
    await work();
  } finally {
    replacements.forEach(([owner, name], at) =>
      originals[at] ? Object.defineProperty(owner, name, originals[at]) : delete owner[name],
    );
    // Node reports a rejection only once its queue of ticks is empty.
    await new Promise(setImmediate);
    process.off("unhandledRejection", onRejection);
  }
}
