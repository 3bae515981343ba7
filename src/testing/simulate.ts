import { openMatch } from "../../client/api/open-match.ts";
import type { Environment, Services } from "../../client/connection/ports.ts";
import { openPeerMatch } from "../../client/peer/open-peer-match.ts";
import { RoutedLink } from "../../client/peer/routed-link.ts";
import { sessionOf } from "../../client/session/internals.ts";
import { hashText } from "../core/codec/hash.ts";
import { EdgetickError, fail } from "../core/errors.ts";
import type { Definition, Schema } from "../core/game/definition.ts";
import { type Rules, isCarriable } from "../core/game/rules.ts";
import { Stream } from "../core/math/random.ts";
import type { Pass } from "../core/protocol/messages.ts";
import type { Authority } from "../match/authority.ts";
import type { MatchInit } from "../match/ports.ts";
import { encodeData } from "../match/room/entrant-data.ts";
import { displayName } from "../match/room/names.ts";
import { sendSignal } from "../runtime/backend-gate.ts";
import type { Usage } from "../runtime/cost.ts";
import type { JoinOptions, Sim, SimOptions, SimPlayer } from "./api.ts";
import { AuthorityFinder } from "./authority-finder.ts";
import { checkDuration } from "./link-settings.ts";
import { replaySoFar } from "./replay-so-far.ts";
import { VirtualClock } from "./virtual-clock.ts";
import { VirtualLink } from "./virtual-link.ts";
import { VirtualNeighbours } from "./virtual-neighbours.ts";
import { VirtualObject } from "./virtual-object.ts";
import { VirtualPage } from "./virtual-page.ts";
import { VirtualPeerNetwork } from "./virtual-peers.ts";
import type { Faults } from "./virtual-platform.ts";

const CODE = "SIM001";
const PATIENCE_MS = 60_000;
/** A backend's hooks await each other far more deeply than a test's listeners do. */
const BACKEND_SETTLING_TURNS = 200;
const REPLAY_KEEP_MS = 7 * 86_400_000;

/** Who a client is, across reloads. */
interface Identity {
  readonly player: string;
  readonly spectator: boolean;
  kept: string | null;
}

function logToConsole(line: string): void {
  (globalThis as { console?: { error(line: string): void } }).console?.error(line);
}

export class Simulator {
  readonly clock = new VirtualClock();
  readonly neighbours = new VirtualNeighbours();
  readonly object: VirtualObject;
  readonly peers = new VirtualPeerNetwork(this.clock);
  /** The client that players get. A test can put a released one here. */
  openMatch = openMatch;
  openPeerMatch = openPeerMatch;
  readonly #authority: AuthorityFinder;
  readonly #seedKey: readonly number[];
  readonly #log: (line: string) => void;
  readonly #errors: unknown[] = [];
  /** A backend's `create` is async, so a match that has one is made by the first `join`, `watch`, `signal` or `run`. */
  #unmade: MatchInit | null;
  #making: Promise<void> | null = null;
  #signals = 0;
  #players = 0;
  #clients = 0;

  constructor(
    rules: Rules,
    {
      seed = 0,
      options,
      alarmPerTick = false,
      firstTick,
      backend,
      env,
      log = logToConsole,
      ...others
    }: SimOptions<Definition>,
    origin: Partial<Pick<MatchInit, "public" | "queue" | "expected" | "heldFor" | "holdMs" | "lineUp">> = {},
  ) {
    if (!rules?.hooks) fail("bad_definition", "simulate needs the result of defineRules.");
    this.#seedKey = Number.isSafeInteger(seed) ? [seed, seed / 2 ** 32] : [hashText(String(seed)), 0, 1];
    this.#log = log;
    const keys = new Stream(this.#seedKey);
    // Tokens and receipts do not follow the seed, so two seeds differ only in what the game made of them.
    const entropy = new Stream([]);
    const settings = { alarmPerTick, replayKeepMs: REPLAY_KEEP_MS, entropy: () => entropy.word() };
    const key = Array.from({ length: 8 }, () => keys.word());
    const init = { id: "simulated", code: CODE, key, options, public: false, region: "local", queue: null, firstTick };
    if ("backends" in others) fail("bad_definition", "simulate takes one `backend`, and no `backends`.");
    if (backend && backend.rules?.game.name !== rules.game.name)
      fail("bad_definition", `backend must be the result of defineBackend for the rules of ${rules.game.name}.`);
    this.#unmade = { ...init, ...origin };
    this.object = new VirtualObject(this.clock, rules, settings, log, this.neighbours);
    this.#authority = new AuthorityFinder(this.object);
    this.object.backend = backend && { hooks: backend.hooks, env };
    if (backend) this.clock.settlingTurns = BACKEND_SETTLING_TURNS;
    if (backend?.hooks.create) return;
    this.object.createStored(this.#unmade);
    this.#unmade = null;
  }

  get world(): unknown {
    return this.#authority.show().live.expose().objects;
  }

  get secret(): unknown {
    return this.#authority.show().live.expose().secret;
  }

  get tick(): number {
    return this.#authority.simulation.state.tick;
  }

  get result(): unknown {
    return this.object.result;
  }

  get now(): number {
    return this.clock.nowMs;
  }

  get usage(): Usage {
    return { ...this.object.usage, joins: this.#players };
  }

  get faults(): Faults {
    return this.object.faults;
  }

  get alarmAt(): number | null {
    return this.object.alarmAtMs;
  }

  get storedBytes(): number {
    return this.object.storedBytes;
  }

  join(options: JoinOptions<Definition> = {}): Promise<SimPlayer<Definition>> {
    const { player = `Player ${this.#players + 1}` } = options;
    this.#players++;
    return this.#connect({ player, spectator: false, kept: null }, options);
  }

  async watch({ screen, ...options }: JoinOptions<Definition> & { screen?: boolean } = {}): Promise<
    SimPlayer<Definition>
  > {
    const { player = `Spectator ${this.#players + 1}` } = options;
    this.#players++;
    if (screen) {
      if (this.#unmade) await this.until(this.#make(player));
      await this.until(this.object.request((match, nowMs) => match.addScreen(player, nowMs)));
    }
    return this.#connect({ player, spectator: true, kept: null }, options);
  }

  async run(ms: number): Promise<void> {
    if (!(ms >= 0 && ms < Infinity)) fail("bad_value", `run needs a number of milliseconds, not ${ms}.`);
    if (this.#unmade) await this.until(this.#make(null));
    await this.#runUntil(ms, () => false);
  }

  async signal(name: string, payload?: unknown): Promise<void> {
    const id = String(++this.#signals);
    if (this.#unmade) await this.#make(null);
    await sendSignal(this.object, id, name, payload);
  }

  wait(ms: number): Promise<void> {
    return new Promise((resolve) => this.clock.at(this.now + checkDuration("wait", ms), resolve));
  }

  /** It goes on waiting for as long as `progress` keeps changing, as when a large world is downloading. */
  async until<Value>(promise: Promise<Value>, progress = (): number => 0): Promise<Value> {
    let settled = false;
    const note = (): void => void (settled = true);
    promise.then(note, note);
    const isSettled = (): boolean => settled;
    for (let seen = NaN; !isSettled() && seen !== progress();) {
      seen = progress();
      await this.#runUntil(PATIENCE_MS, isSettled);
    }
    return settled ? promise : fail("timeout", `Nothing came of that in ${PATIENCE_MS} virtual milliseconds.`);
  }

  async restart(rules = this.object.rules): Promise<void> {
    await this.run(0);
    this.object.crash();
    this.object.rules = rules;
  }

  async evict(): Promise<void> {
    const mayEvict = (): boolean => this.object.canHibernate || this.object.isOnlyWaiting;
    await this.#runUntil(this.faults.writeMs * 4, mayEvict);
    if (!mayEvict()) fail("bad_value", "A match that is ticking cannot hibernate. Use restart().");
    this.object.hibernate();
  }

  replay(): Uint8Array<ArrayBuffer> {
    return replaySoFar(this.object, this.#authority.unstored);
  }

  async #runUntil(ms: number, done: () => boolean): Promise<void> {
    await this.clock.runUntil(this.now + ms, () => this.#errors.length > 0 || done());
    if (this.#errors.length > 0) throw this.#errors.shift();
  }

  #make(player: string | null): Promise<void> {
    const make = async (init: MatchInit): Promise<void> => {
      this.object.createStored({ ...init, secret: await this.object.gate.create(init, player) });
      this.#unmade = null;
    };
    return (this.#making ??= make(this.#unmade!).finally(() => (this.#making = null)));
  }

  /** As the Worker does, it answers once the seat is stored, and asks again if the match was reset meanwhile. */
  async #admit(ask: (match: Authority) => Omit<Pass, "code">): Promise<Omit<Pass, "code">> {
    for (;;) {
      const pass = this.object.call(ask);
      const { match } = this.object;
      await this.#runUntil(PATIENCE_MS, () => this.object.match !== match || match!.durable);
      if (match!.durable) return pass;
    }
  }

  async #connect(identity: Identity, options: JoinOptions<Definition>): Promise<SimPlayer<Definition>> {
    const { clock, object } = this;
    const { player } = identity;
    const name = options.name === undefined ? player : displayName(options.name, player);
    const { team, clockRate = 1, definition = object.rules } = options;
    if (!(clockRate > 0)) fail("bad_value", "clockRate must be above 0.");
    const random = new Stream(this.#seedKey, [++this.#clients]);
    const link = new VirtualLink(clock, object, () => random.fraction(), options);
    if (this.#unmade) await this.until(this.#make(identity.spectator ? null : player));
    const entrants = [{ player, name, team, data: encodeData(options.data) }];
    const pass =
      object.backend && !identity.spectator
        ? (await this.until(object.gate.admit(object, entrants, { by: "lobby" })))[0]!
        : await this.#admit((match) =>
            identity.spectator ? match.watch(player, clock.nowMs) : match.admit(entrants, clock.nowMs)[0]!,
          );
    // Like a page's clock, it starts from nothing in particular.
    const originMs = this.#clients * 12_345.678;
    const page = new VirtualPage(this.peers.networkOf(link), this.#authority.running);
    const environment: Environment = {
      now: () => originMs + clock.nowMs * clockRate,
      setTimer: (callback, delayMs) =>
        clock.at(page.timerMs(clock.nowMs + delayMs / clockRate), () => link.hasVanished || callback()),
      entropy: () => random.word(),
      connect: (listener) => link.connect(listener),
      reportError: (error) =>
        error instanceof EdgetickError && error.code === "rule_error"
          ? this.#log(error.message)
          : void this.#errors.push(error),
      kept: { get: () => identity.kept, set: (text) => void (identity.kept = text || null) },
    };
    const services: Services = {
      rematch: async () => fail("bad_value", "A simulation holds one match. For a rematch, call simulate again."),
      replay: async () => {
        object.call((match) => match.checkReplayAccess(player));
        return this.replay();
      },
    };
    // A page that has only the game is a plain client.
    const rules = definition as Rules;
    const open = rules.hooks && isCarriable(rules) ? this.openPeerMatch : this.openMatch;
    const match = await this.until(
      open(rules, { code: CODE, ...pass }, environment, services, page),
      () => link.bytesDown,
    );
    const routed = open === this.openPeerMatch && sessionOf(match).link;
    if (routed instanceof RoutedLink) this.#authority.add(routed.node);
    const { definition: _, ...sameLink } = options;
    return {
      match,
      link,
      rejoin: (changes) => this.#connect(identity, { ...sameLink, ...changes }),
      crash: () => link.vanish(),
      setTabHidden: (isHidden) => page.setTabHidden(isHidden),
    };
  }
}

/**
 * Runs the real match and real clients on virtual time, with no sockets.
 *
 * @example
 * const sim = simulate(rules, { seed: 1 });
 * const ada = await sim.join({ rttMs: 100, jitterMs: 10 });
 * ada.match.setInput({ move: { x: 1, y: 0 } });
 * await sim.run(5000);
 */
export function simulate<S extends Schema, Secret>(
  rules: Rules<S, Secret>,
  options: NoInfer<SimOptions<Definition<S>>> = {},
): Sim<Definition<S>, Secret> {
  return new Simulator(rules, options as SimOptions<Definition>) as unknown as Sim<Definition<S>, Secret>;
}
