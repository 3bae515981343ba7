import { EdgetickError, fail } from "../../src/core/errors.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import { randomHex } from "../../src/core/math/random.ts";
import type { Entrant } from "../../src/match/ports.ts";
import { displayName } from "../../src/match/room/names.ts";
import { createMatchFacade } from "../api/match-facade.ts";
import type { Match } from "../api/match.ts";
import type { Environment, Services } from "../connection/ports.ts";
import { keyOfMatch, sessions } from "../session/internals.ts";
import type { LocalServer } from "./local-server.ts";
import { LocalSession } from "./local-session.ts";
import type { Surroundings } from "./surroundings.ts";

/** A timer of 0 ms is meant to wait for the end of the page's task. It gets what a browser gives a nested timer. */
const NEXT_TASK_MS = 4;
const DEFAULT_NAME = /^Player \d+$/;
const CLOSED = "This local match has been closed.";

/** The players on one screen, and the match that they play: at first the one given, and then each rematch. */
export class LocalGame {
  readonly #rules: Rules;
  readonly #surroundings: Surroundings;
  /** The sessions that have not closed. */
  readonly #sessions = new Map<LocalSession, { readonly server: LocalServer; readonly player: string }>();
  #server: LocalServer;
  #state: "playing" | "paused" | "closed" = "playing";

  constructor(rules: Rules, surroundings: Surroundings, server: LocalServer) {
    this.#rules = rules;
    this.#surroundings = surroundings;
    this.#server = server;
  }

  get isPaused(): boolean {
    return this.#state === "paused";
  }

  async join(name: string | undefined, team: string | undefined): Promise<Match> {
    if (name !== undefined && typeof name !== "string") fail("bad_value", `name must be text, not a ${typeof name}.`);
    await this.#settle();
    return this.#enter(this.#server, { ...this.#identify(name), team });
  }

  setPaused(isPaused: boolean): void {
    if (this.#state === "closed") return;
    this.#state = isPaused ? "paused" : "playing";
    this.#updateClock();
  }

  save(): Uint8Array<ArrayBuffer> {
    // A leave that was just sent belongs in the save.
    this.#surroundings.clock.runDue();
    return this.#server.save();
  }

  /** The server is left as it is, so that it can still be saved. */
  close(): void {
    this.#state = "closed";
    this.#surroundings.clock.runDue();
    this.#surroundings.clock.close();
    for (const session of this.#sessions.keys()) session.quit(false);
  }

  /** Lets the match hear what its players have just sent, such as a leave. */
  async #settle(): Promise<void> {
    await Promise.resolve();
    this.#surroundings.clock.runDue();
  }

  /** Finds a seat that this name holds and no open session is using. With no name any will do. Otherwise it is a newcomer. */
  #identify(given: string | undefined): Entrant {
    const { seats } = this.#server;
    const open = [...this.#sessions.values()].filter(({ server }) => server === this.#server);
    const vacant = seats.filter((seat) => !open.some(({ player }) => player === seat.player));
    const name = displayName(given, "");
    const isNamed = name !== displayName(undefined, "");
    const own = isNamed
      ? vacant.find((seat) => seat.name === name)
      : (vacant.find((seat) => DEFAULT_NAME.test(seat.name)) ?? vacant[0]);
    if (own) return { player: own.player!, name: own.name };
    let number = seats.length + 1;
    while (seats.some((seat) => seat.name === `Player ${number}`)) number++;
    return { player: randomHex(() => this.#surroundings.entropy(), 2), name: isNamed ? name : `Player ${number}` };
  }

  async #rematch(ended: LocalServer, player: string): Promise<Match> {
    await this.#settle();
    if (this.#state === "closed") fail("closed", CLOSED);
    const { server, entrant } = ended.rematch(player);
    if (this.#server === ended) {
      // Matches from before the one that has just ended are let go, with their replays.
      for (const [session, held] of this.#sessions) if (held.server !== ended) session.quit(false);
      this.#server = server;
    }
    return this.#enter(server, entrant);
  }

  #enter(server: LocalServer, entrant: Entrant): Promise<Match> {
    if (this.#state === "closed") fail("closed", CLOSED);
    const { player } = entrant;
    const { clock } = this.#surroundings;
    const environment = this.#environmentOf(server, player);
    const session = new LocalSession(this.#rules, server.admit(entrant), environment, clock);
    const services: Services = {
      rematch: () => this.#rematch(server, player),
      replay: async () => server.replay(player),
    };
    this.#sessions.set(session, { server, player });
    this.#updateClock();
    session.listeners.add("status", () => {
      if (session.status === "closed") this.#sessions.delete(session);
      this.#updateClock();
    });
    return new Promise((resolve, reject) => {
      const stop = session.listeners.add("status", () => {
        stop();
        if (session.status === "closed") return reject(session.error ?? new EdgetickError("closed", CLOSED));
        const match = createMatchFacade(session, services);
        sessions.set(keyOfMatch(match), session);
        resolve(match);
      });
      session.poll();
    });
  }

  #environmentOf(server: LocalServer, player: string): Environment {
    const surroundings = this.#surroundings;
    const { clock } = surroundings;
    return {
      now: () => clock.now(),
      setTimer: (callback, delayMs) => clock.setTimer(callback, clock.now() + (delayMs || NEXT_TASK_MS)),
      entropy: () => surroundings.entropy(),
      connect: (listener) => server.connect(listener),
      reportError: (error) => surroundings.reportError(error),
      kept: server.storeOf(player),
    };
  }

  #updateClock(): void {
    const open = [...this.#sessions.keys()];
    // With nobody there no time passes, so a match is never abandoned. A newcomer needs a tick, even in a pause.
    const runs = this.#state === "playing" ? open.length > 0 : open.some(({ status }) => status === "connecting");
    this.#surroundings.clock.setRunning(runs);
    if (runs) for (const session of open) session.wake();
  }
}
