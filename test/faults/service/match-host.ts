// Hosts one match: production's MatchCalls over the simulator's VirtualObject, which exists once the match is made.
import { fail } from "../../../src/core/errors.ts";
import { CLOSE_CODES } from "../../../src/core/protocol/close-codes.ts";
import { openStored } from "../../../src/match/persistence/opening.ts";
import { refuseEdition } from "../../../src/match/room/edition.ts";
import { MatchCalls } from "../../../src/matchmaking/match-calls.ts";
import { RegistryClient } from "../../../src/matchmaking/registry/registry-client.ts";
import { BackendGate } from "../../../src/runtime/backend-gate.ts";
import { VirtualObject } from "../../../src/testing/virtual-object.ts";
import { GAME } from "./game.ts";
import { Host } from "./host.ts";

const NO_MATCH = "There is no match with that code.";

export class MatchHost extends Host {
  #object;
  #authority;
  /** It knows who is on their way in, until a crash. */
  #calls;

  get exists() {
    return this.#object !== undefined && (this.#object.match !== null || this.#object.rows.size > 0);
  }

  /** A match has the code that it woke with, though a deploy may come before its first event. */
  get runningRelease() {
    const version = this.#object?.match?.inside.room.game.version;
    return version && this.service.releaseOf(version);
  }

  /** Whether the match is unfinished and has a seat for this player. Asking does not wake it. */
  seats(player) {
    if (!this.exists) return false;
    const { match, rules } = this.#object;
    const room = match?.inside.room ?? openStored(rules, this.#object.lastSegmentRows, this.run.nowMs).room;
    return !(room.lifecycle ?? room).ended && room.seats.some((seat) => seat.player === player);
  }

  /** The players whom storage has as away. */
  get storedAsAway() {
    if (!this.exists) return [];
    const { seats } = openStored(this.#object.rules, this.#object.lastSegmentRows, this.run.nowMs).room;
    return seats.filter(({ awaySinceMs }) => awaySinceMs !== null).map(({ player }) => player);
  }

  get storedRoom() {
    return this.exists ? openStored(this.#object.rules, this.#object.lastSegmentRows, this.run.nowMs).room : undefined;
  }

  get object() {
    return this.#object;
  }

  target() {
    const calls = (this.#calls ??= new MatchCalls({
      wake: async () => {
        if (this.exists) this.#object.load();
      },
      held: () => (this.#object?.match ? { game: GAME, authority: this.#object.match } : undefined),
      checkMayCreate: (_game, edition) => this.#checkMayCreate(edition),
      create: (_game, init) => this.#create(init),
      gate: () => new BackendGate(this.service.release.rules, undefined, { log: this.service.log }),
      when: (condition) => this.#object.when(condition),
      restartFor: this.restartFor,
      request: async (request) => {
        if (!this.exists) fail("not_found", NO_MATCH);
        const value = this.#call(request);
        await this.#object.load().whenDurable();
        return value;
      },
      registry: () => this.#registry(),
      entropy: this.run.entropy,
    }));
    return Object.assign(calls, { fetch: () => new Response(null, { status: 101, webSocket: this }) });
  }

  open(socket) {
    if (this.exists) this.#object.open(socket);
    else socket.close(CLOSE_CODES.not_found, NO_MATCH);
  }

  receive(socket, data) {
    this.#object?.receive(socket, data);
  }

  closed(socket) {
    this.#object?.closed(socket);
  }

  /** The next time that the match wakes, it runs these rules. */
  deploy(rules) {
    if (this.#object) this.#object.rules = rules;
  }

  /** Takes the match out of memory now, if the platform may. During an outage a call to a Lobby may be keeping it in. */
  hibernate() {
    const may =
      this.#object?.match &&
      this.#object.canHibernate &&
      !this.isAnswering &&
      !this.service.matchmakingOutages.overlaps(this.run.nowMs);
    if (may) this.#object.hibernate();
    return may;
  }

  loseMemory(landed) {
    if (this.#object?.match?.durable === false && !landed) this.run.count("match's write lost");
    this.#calls = undefined;
    this.#object?.crash(landed);
  }

  scheduleAlarm() {
    if (this.#object) this.#object.faults.alarmDelayMs = this.isDown ? Infinity : this.service.alarmDelayMs;
  }

  /** A request that is refused may have changed the match too, as by freeing a seat that was due. */
  #call(request) {
    try {
      return this.#object.call(request);
    } catch (error) {
      if (this.#object.match) this.#object.afterEvent(this.#object.match);
      throw error;
    }
  }

  /** A crash ends the calls and the timers of the life that began them. */
  #registry() {
    const { run, service } = this;
    const setTimer = (delayMs, task, life = this.life) => run.after(delayMs, () => this.life === life && task());
    const services = {
      matchIndexAt: (shard) => service.matchIndex(shard).callerFor(this),
      playerIndexAt: (shard) => service.playerIndex(shard).callerFor(this),
    };
    return new RegistryClient(GAME, { clock: { now: Date.now, setTimer }, services, log: console });
  }

  #checkMayCreate(edition) {
    const { service } = this;
    if (this.exists) fail("code_taken", "Another match has that code.");
    const own = service.release.config.games.get(GAME).edition;
    if (edition !== undefined && edition !== own) refuseEdition(own, edition);
  }

  #create(init) {
    const { run, service } = this;
    // An earlier object lost its first write, and its alarm with it.
    if (this.#object) this.#object.faults.alarmDelayMs = Infinity;
    const log = (line) => run.fail("nothing throws", line);
    const { lobbyAt, ledgerAt } = service.servicesFor(this);
    const object = new VirtualObject(run.clock, service.release.rules, service.matchSettings, log, {
      publishListing(listing, { region, public: isPublic }, onLost) {
        const lobby = lobbyAt(GAME, region);
        lobby((stub) => stub.hear(listing, isPublic)).catch((error) => {
          service.log(error);
          onLost();
        });
      },
      registry: this.#registry(),
      deliverReport: (report, onDelivered) =>
        ledgerAt(GAME)((stub) => stub.record(report)).then(onDelivered, service.log),
    });
    object.create(init);
    Object.defineProperty(object.faults, "writeMs", { get: () => service.timeWrite(this) });
    object.afterEvent = (authority) => {
      if (this.#authority && authority !== this.#authority) run.count("match restored");
      this.#authority = authority;
      service.watcher.observe(this, authority);
    };
    this.#object = object;
    this.scheduleAlarm();
  }
}
