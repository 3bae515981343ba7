// One deployment on virtual time: the real routes, Lobbies, Ledger and matches, and the calls between them.
import { createApp } from "../../../src/http/app.ts";
import { configure } from "../../../src/http/config.ts";
import { MemoryPool } from "../../../src/match/memory/memory-pool.ts";
import { Ledger } from "../../../src/matchmaking/ledger/ledger.ts";
import { LEDGER_MIGRATIONS } from "../../../src/matchmaking/ledger/stored.ts";
import { Lobby } from "../../../src/matchmaking/lobby/lobby.ts";
import { LOBBY_MIGRATIONS } from "../../../src/matchmaking/lobby/stored.ts";
import { MatchIndex } from "../../../src/matchmaking/registry/match-index.ts";
import { PlayerIndex } from "../../../src/matchmaking/registry/player-index.ts";
import { MATCH_INDEX_MIGRATIONS, PLAYER_INDEX_MIGRATIONS } from "../../../src/matchmaking/registry/stored.ts";
import { GAME, QUEUES, rulesOf } from "./game.ts";
import { TextRequest } from "./globals.ts";
import { MatchHost } from "./match-host.ts";
import { Spans } from "./run-state.ts";
import { SqlHost } from "./sql-host.ts";

export const CREATES_PER_MINUTE = 4;
const LONG_OUTAGE_MS = 10_000;

/** Building the routes costs as much as a seed, so seeds share each release. Its ports lead to the running service. */
const releases = new Map();
const running = { service: undefined };
let servicesMade = 0;

function releaseOf(pace, shape, version) {
  const key = `${pace.name} ${shape.name} ${version}`;
  if (releases.has(key)) return releases.get(key);
  const rules = rulesOf(pace, shape, version);
  const entropy = () => running.service.run.entropy();
  const options = {
    games: [rules],
    queues: { [GAME]: QUEUES },
    // Accounts, since a guest's token needs WebCrypto, which runs on real time.
    authenticate: (id) => ({ id }),
    replayKeepDays: 0.002,
    limits: { requestsPerMinutePerPlayer: Infinity, createsPerMinutePerAddress: CREATES_PER_MINUTE },
  };
  const config = configure(options, entropy);
  const forward =
    (finder) =>
    (...args) =>
      running.service.servicesFor(null)[finder](...args);
  const app = createApp(config, {
    services: {
      matchAt: forward("matchAt"),
      lobbyAt: forward("lobbyAt"),
      ledgerAt: forward("ledgerAt"),
      matchIndexAt: forward("matchIndexAt"),
      playerIndexAt: forward("playerIndexAt"),
    },
    checkServices() {},
    entropy,
    addressOf: (request) => request.address,
    regionOf: () => "weur",
  });
  return releases.set(key, { version, rules, config, app }).get(key);
}

export class Service {
  matches = new Map();
  /** The Lobbies and the Ledger. */
  others = new Map();
  /** The shards of the registry. */
  indexes = new Map();
  /** When any object was down, restarting or getting its alarms late. */
  troubles = new Spans();
  /** When a Lobby or the Ledger was down. */
  matchmakingOutages = new Spans();
  /** When an object was down for longer than a client goes on trying. */
  longOutages = new Spans();
  /** False once the Lobbies' hourly sweeps are of no more interest. */
  areLobbiesRunning = true;
  /** How late every alarm is at present. */
  alarmDelayMs = 0;
  /** Is told of each write as it starts. */
  onWrite;
  /** What `onResult` was given, by the match's code. */
  results = new Map();
  /** Is told of each event and each crash of a match. */
  watcher;
  /** The routes' rate limiters outlive a seed, so each seed has addresses of its own. */
  #network = `seed${servicesMade++}`;

  constructor(run, pace, shape) {
    running.service = this;
    this.run = run;
    this.releaseOf = (version) => releaseOf(pace, shape, version);
    this.release = this.releaseOf(1);
    this.matchSettings = { ...this.release.config.match, memory: new MemoryPool() };
  }

  get hosts() {
    return [...this.matches.values(), ...this.others.values(), ...this.indexes.values()];
  }

  /** Takes the server's log. Only an object that could not be reached is worth a line of it. */
  log = (...parts) => {
    const isExpected = parts.some((part) => part?.code === "busy" || part?.retryable);
    if (!isExpected) this.run.fail("nothing throws", parts.map((part) => part?.stack ?? part).join(" "));
  };

  serve(player, url, init) {
    const request = Object.assign(new TextRequest(url, init), { address: `${this.#network}.${player.id}` });
    return this.release.app.fetch(request, {});
  }

  /** The other objects, as the object `from` reaches them, or with null the Worker. */
  servicesFor(from) {
    return {
      matchAt: (_game, code) => this.match(code).callerFor(from),
      lobbyAt: (_game, place) => this.lobby(place).callerFor(from),
      ledgerAt: () => this.ledger.callerFor(from),
      matchIndexAt: (shard) => this.matchIndex(shard).callerFor(from),
      playerIndexAt: (shard) => this.playerIndex(shard).callerFor(from),
    };
  }

  match(code) {
    if (!this.matches.has(code)) this.matches.set(code, new MatchHost(this.run, this, code));
    return this.matches.get(code);
  }

  lobby(place) {
    const start = ({ config }, ports) => new Lobby(`${GAME}/${place}`, config.games, ports, CREATES_PER_MINUTE);
    return this.#other(`Lobby ${place}`, LOBBY_MIGRATIONS, start);
  }

  get ledger() {
    const onResult = (report) => void this.results.set(report.code, report);
    return this.#other("Ledger", LEDGER_MIGRATIONS, (_release, ports) => new Ledger(onResult, ports));
  }

  matchIndex(shard) {
    const start = (_release, ports) => new MatchIndex(ports);
    return this.#other(`Match index ${shard}`, MATCH_INDEX_MIGRATIONS, start, this.indexes);
  }

  playerIndex(shard) {
    const start = ({ config }, ports) => new PlayerIndex(config.games, ports, config.match.replayKeepMs);
    return this.#other(`Player index ${shard}`, PLAYER_INDEX_MIGRATIONS, start, this.indexes);
  }

  crash(host, downMs, landed = this.run.chance(0.3)) {
    const { run } = this;
    run.note(`${host.name} crashes, and is down for ${downMs} ms`);
    this.troubles.add(run.nowMs, run.nowMs + downMs);
    if (host instanceof SqlHost) this.matchmakingOutages.add(run.nowMs, run.nowMs + downMs);
    if (downMs > LONG_OUTAGE_MS) this.longOutages.add(run.nowMs, run.nowMs + downMs);
    host.crash(downMs, landed);
    if (host instanceof MatchHost) this.watcher.crashed(host, downMs);
  }

  /** Starts a write, and returns how long it takes: 40 ms, with a tail of 500. */
  timeWrite(host) {
    const writeMs = this.run.entropy() % 25 === 0 ? 500 : 40;
    this.onWrite(host, writeMs);
    return writeMs;
  }

  delayAlarms(delayMs, forMs) {
    const { run } = this;
    const setDelay = (ms) => {
      this.alarmDelayMs = ms;
      for (const host of this.hosts) host.scheduleAlarm();
    };
    run.note(`alarms are ${delayMs} ms late for ${forMs} ms`);
    this.troubles.add(run.nowMs, run.nowMs + forMs);
    setDelay(delayMs);
    run.after(forMs, () => setDelay(0));
  }

  /** The Worker changes at once. An object keeps its old code until it hibernates, or for about `maxDelayMs`. */
  deploy(maxDelayMs) {
    const { run } = this;
    const release = (this.release = this.releaseOf(this.release.version + 1));
    run.note(`version ${release.version} is deployed, and objects may put it off for ${maxDelayMs} ms`);
    for (const match of this.matches.values()) match.deploy(release.rules);
    for (const host of this.hosts) {
      const isOld = () => (host.runningRelease ?? release) !== release;
      run.after(maxDelayMs + run.random.int(0, 1000), () => isOld() && this.crash(host, 0));
    }
  }

  dispose() {
    for (const host of [...this.others.values(), ...this.indexes.values()]) host.dispose();
  }

  #other(name, migrations, start, hosts = this.others) {
    if (!hosts.has(name)) hosts.set(name, new SqlHost(this.run, this, name, migrations, start));
    return hosts.get(name);
  }
}
