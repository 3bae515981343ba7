// What the three classes of Durable Object share: calls that take time, crashes, and outages.
import { retryingCaller } from "../../../src/matchmaking/retrying-caller.ts";
import { Spans } from "./run-state.ts";

const RESET = Object.assign(new Error("The object was reset."), { retryable: true });
/** As in `src/cloudflare/restart.ts`. */
const RETRY_RESTART_MS = 60_000;

/** Copies the plain data of a call. It is several times as fast as `structuredClone`. */
function copyOf(value) {
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(copyOf);
  const copy = {};
  for (const key in value) copy[key] = copyOf(value[key]);
  return copy;
}

/**
 * A subclass gives `target()`, the object that takes calls; `loseMemory(landed)`; `scheduleAlarm()`, which heeds
 * `isDown` and late alarms; and `runningRelease`, which is undefined while the object is out of memory.
 */
export class Host {
  outages = new Spans();
  /** Rises with each crash. What an earlier life was waiting for never happens. */
  life = 0;
  #downUntilMs = 0;
  /** The function that fails each call under way. */
  #calls = new Set();
  /** The last deploy that the object restarted for, and when. It is stored. */
  #restarted;

  constructor(run, service, name) {
    this.run = run;
    this.service = service;
    this.name = name;
  }

  get isDown() {
    return this.run.nowMs < this.#downUntilMs;
  }

  get isAnswering() {
    return this.#calls.size > 0;
  }

  /** Restarts the object after `downMs`. A write that is not yet confirmed is lost, unless it had `landed`. */
  crash(downMs, landed) {
    const { run } = this;
    this.life++;
    this.#downUntilMs = Math.max(this.#downUntilMs, run.nowMs + downMs);
    this.outages.add(run.nowMs, run.nowMs + downMs);
    this.loseMemory(landed);
    for (const failCall of this.#calls) failCall();
    this.#calls.clear();
    this.scheduleAlarm();
    if (downMs > 0) run.after(downMs, () => this.scheduleAlarm());
  }

  /** Takes the newest code, because a caller runs another deploy. It resolves only if that has just been tried. */
  restartFor = (deploy) => {
    const { run, service, life } = this;
    if (this.#restarted?.deploy === deploy && run.nowMs - this.#restarted.atMs < RETRY_RESTART_MS)
      return Promise.resolve();
    run.count("restart for a deploy");
    run.after(service.timeWrite(this), () => {
      if (this.life !== life) return;
      this.#restarted = { deploy, atMs: run.nowMs };
      service.crash(this, 0, true);
    });
    return new Promise(() => {});
  };

  /** Runs `send` once the object may speak. */
  whenOutputOpens(send) {
    send();
  }

  /** How the Worker reaches this object, or how the object `from` does in its present life. */
  callerFor(from) {
    const { run } = this;
    const life = from?.life;
    const hop = (task) => run.after(2 + (run.entropy() % 30), task);
    const ifAlive = (task) => (value) => from?.life === life && task(value);
    const call = (method, args) =>
      new Promise((resolve, reject) => {
        const back = (settle) => (value) => hop(() => ifAlive(settle)(value));
        const send = () => hop(() => this.#take(method, args, back(resolve), back(reject)));
        if (from) from.whenOutputOpens(send);
        else send();
      });
    // The answer to an upgrade is a socket, which is not copied.
    const stub = new Proxy(
      {},
      {
        get:
          (_, method) =>
          (...args) =>
            call(method, method === "fetch" ? [] : copyOf(args)),
      },
    );
    return retryingCaller(
      () => stub,
      (delayMs) => new Promise((resolve) => run.after(delayMs * (0.5 + run.random()), ifAlive(resolve))),
    );
  }

  #take(method, args, resolve, reject) {
    if (this.isDown) return reject(RESET);
    const failCall = () => reject(RESET);
    const answer = (settle, value) => this.whenOutputOpens(() => this.#calls.delete(failCall) && settle(value));
    const invoke = async () => this.target()[method](...args);
    const answered = invoke();
    this.#calls.add(failCall);
    answered.then(
      (value) => answer(resolve, method === "fetch" ? value : copyOf(value)),
      // An error's class does not cross between objects.
      (error) => answer(reject, Object.assign(new Error(error.message), { stack: error.stack })),
    );
  }
}
