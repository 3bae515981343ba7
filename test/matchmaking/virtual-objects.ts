// Hosts Lobbies and Ledgers in Node, over virtual time and Node's SQLite. Their matches only hand out seats.
import { configure } from "../../src/http/config.ts";
import type { ServerOptions } from "../../src/http/options.ts";
import { Ledger } from "../../src/matchmaking/ledger/ledger.ts";
import { Lobby } from "../../src/matchmaking/lobby/lobby.ts";
import type { Admission, Admitted, NewMatch } from "../../src/matchmaking/match-service.ts";
import type { MatchmakingPorts } from "../../src/matchmaking/ports.ts";
import type { Caller, Remote, Services } from "../../src/matchmaking/services.ts";
import { VirtualClock } from "../../src/testing/virtual-clock.ts";
import { nodeSql } from "./node-sql.ts";

/**
 * The delay of a call, each way. It is long enough that VirtualClock lets promises settle first, so times are exact.
 */
const HOP_MS = 50;

class SeatsOnlyMatch {
  readonly players: string[] = [];
  made: NewMatch | undefined;
  edition = "";

  admit({ entrants, create, by, edition }: Admission): Admitted {
    if (!this.made) this.edition = edition ?? "";
    const made = (this.made ??= create);
    if (!made) return { refusal: { code: "not_found", message: "No such match." }, listing: null };
    const strangers = entrants.map(({ player }) => player).filter((player) => !this.players.includes(player));
    if (by === "return" && strangers.length > 0)
      return { refusal: { code: "locked", message: "No seat." }, listing: null };
    const players = this.players.push(...strangers);
    return {
      value: entrants.map(({ player }) => ({ seat: this.players.indexOf(player), token: player })),
      listing: {
        code: made.code,
        revision: players,
        phase: "playing",
        players,
        openSeats: (made.queue?.seats ?? 8) - players,
        openSeatsByTeam: {},
        hostName: null,
        options: made.options as Record<string, unknown>,
        edition: this.edition,
      },
    };
  }
}

/** `onlyMatch`, if given, answers for every code. */
export function virtualObjects(options: ServerOptions, onlyMatch?: object) {
  const clock = new VirtualClock();
  let seed = 1;
  const uint32 = () => (seed = (seed * 48_271) % 2_147_483_647);
  let config = configure(options, uint32);
  const { onResult, limits } = config;
  const logs: string[] = [];
  const matches = new Map<string, SeatsOnlyMatch>();
  const hosts = new Map<string, ReturnType<typeof host>>();
  const sleep = (ms: number) => new Promise<void>((resolve) => clock.at(clock.nowMs + ms, resolve));

  /** Keeps an object's database and alarm across restarts. */
  function host(start: (ports: MatchmakingPorts) => Lobby | Ledger) {
    let instance: Lobby | Ledger | undefined;
    let cancelAlarm: (() => void) | undefined;
    let alarmAtMs: number | null = null;
    const firedAtMs: number[] = [];
    const get = () => (instance ??= start(ports));
    const ports: MatchmakingPorts = {
      clock: { now: () => clock.nowMs, setTimer: (delayMs, callback) => clock.at(clock.nowMs + delayMs, callback) },
      alarm: {
        get: async () => alarmAtMs,
        async set(atMs) {
          alarmAtMs = atMs;
          cancelAlarm?.();
          cancelAlarm = clock.at(atMs, () => {
            alarmAtMs = null;
            firedAtMs.push(clock.nowMs);
            void get().alarm();
          });
        },
      },
      sql: nodeSql(),
      entropy: { uint32, uuid: () => `id-${uint32()}` },
      log: { warn: (message) => logs.push(message), error: (message) => logs.push(message) },
      services,
    };
    return {
      get,
      sql: ports.sql,
      evict: () => (instance = undefined),
      hasAlarm: () => alarmAtMs !== null,
      alarmAtMs: () => alarmAtMs,
      firedAtMs,
    };
  }

  function callerOf<Service>(find: () => object): Caller<Service> {
    return async (call) => {
      await sleep(HOP_MS);
      const answer = structuredClone(await call(find() as Remote<Service>));
      await sleep(HOP_MS);
      return answer;
    };
  }

  function hosted(name: string, start: Parameters<typeof host>[0]) {
    if (!hosts.has(name)) hosts.set(name, host(start));
    return hosts.get(name)!.get();
  }

  const services: Services = {
    matchAt: (_game, code) =>
      callerOf(() => onlyMatch ?? matches.get(code) ?? matches.set(code, new SeatsOnlyMatch()).get(code)!),
    lobbyAt(game, place) {
      const name = `${game}/${place}`;
      return callerOf(() =>
        hosted(name, (ports) => new Lobby(name, config.games, ports, limits.createsPerMinutePerAddress)),
      );
    },
    ledgerAt(game) {
      const hook = onResult && ((report: Parameters<typeof onResult>[0]) => onResult(report, { env: {} }));
      return callerOf(() => hosted(game, (ports) => new Ledger(hook, ports)));
    },
  };

  return {
    ...services,
    clock,
    logs,
    hosts,
    matches,
    hostedGame: (name: string) => config.games.get(name)!,
    /** Objects take the new settings when they are next evicted. */
    deploy: (next: ServerOptions) => void (config = configure(next, uint32)),
    run: (ms: number) => clock.runUntil(clock.nowMs + ms, () => false),
    /** Runs virtual time until the promise settles, for up to ten minutes. */
    async until<Value>(promise: Promise<Value>) {
      let settled = false;
      const stop = () => (settled = true);
      promise.then(stop, stop);
      await clock.runUntil(clock.nowMs + 600_000, () => settled);
      if (!settled) throw new Error("The promise did not settle in ten minutes of virtual time.");
      return promise;
    },
  };
}
