// Sees every event of every match from the inside. It checks the promises about seats, and remembers what was true when.
import { createWorldReader } from "../../../src/core/world/readonly-world.ts";
import { checkInvariants } from "../../../src/match/check-invariants.ts";
import { graceMsOf } from "./game.ts";
import { Spans } from "./run-state.ts";

/** What a player who is back may need to reach the match: the client's back-off, a request and a socket. */
const RETURN_MS = 3500;
const WAITING_ROOM_GRACE_MS = 600_000;
const YIELDS_AFTER_MS = 30_000;
const RETURN_AFTER_CRASH_MS = 10_000;
/** A match that wakes later than this after a deadline suspects an outage. */
const LATE_ALARM_MS = 300;
const PASS_MS = 20_000;
/** A page that has been trying for a while tries every 5 s, and then needs a socket and a hello. */
const SLOW_RETURN_MS = 5500;
export const REMATCH_HOLD_MS = 30_000;
/** If a returning player were welcomed before the return is stored, a crash could hide that they were cut off. */
const LOST_RETURN = "a return that a crash lost costs no seat and no turn";

/** What has been seen of one match. */
class History {
  /** When each of these was so. */
  facts = { full: new Spans(), started: new Spans(), ended: new Spans(), unattended: new Spans() };
  /** The outages that cut a player off, and the others. */
  noticedOutages = new Spans();
  unnoticedOutages = new Spans();
  /** The longest board that any page has shown. */
  board = [];
  /** When each player last lost, during play, a seat that they had taken up. */
  leftAtMs = new Map();
  /** When each player was last given a seat. */
  seatedAtMs = new Map();
  /** When each player last lost a seat that they had been given and had not taken up. */
  lapsedAtMs = new Map();
  players = [];
  connected = [];
  /** Who was connected at the last crash, and stored as away. */
  lostReturns = [];
  /** After a crash in turns mode: who was connected, the cards dealt by then, and when the match woke again. */
  recovery = null;
  #open = {};

  set(fact, isSo, nowMs) {
    if (isSo === (this.#open[fact] !== undefined)) return false;
    if (!isSo) this.#open[fact].toMs = nowMs;
    this.#open[fact] = isSo ? this.facts[fact].add(nowMs) : undefined;
    return isSo;
  }

  /** Since when the fact has been so. Infinity if it is not so now. */
  sinceMs(fact) {
    return this.#open[fact]?.fromMs ?? Infinity;
  }

  /**
   * Whether the player's pass ran its whole term since `sinceMs`, because an outage kept them out until just before.
   * The outage cut nobody off and was over when the pass fell due, so the match could not know of it.
   */
  hasLapsedUnnoticed(player, sinceMs) {
    const [lapsedAtMs, dueMs] = [this.lapsedAtMs.get(player), this.seatedAtMs.get(player) + PASS_MS];
    const outages = this.unnoticedOutages;
    return (
      lapsedAtMs >= Math.max(sinceMs, dueMs) &&
      outages.overlaps(lapsedAtMs - SLOW_RETURN_MS, lapsedAtMs) &&
      !outages.overlaps(dueMs + LATE_ALARM_MS)
    );
  }
}

export class MatchWatcher {
  histories = new Map();
  #scene;
  #read;

  constructor(scene) {
    this.#scene = scene;
    this.#read = createWorldReader(scene.service.release.rules.game.layout.tables);
  }

  of(code) {
    if (!this.histories.has(code)) this.histories.set(code, new History());
    return this.histories.get(code);
  }

  crashed(host, downMs) {
    const history = this.of(host.name);
    const { connected, dealt, recovery } = history;
    this.#cutOff(host, connected, this.#scene.run.nowMs + downMs);
    if (connected.length > 0) history.lostReturns = host.storedAsAway.filter((player) => connected.includes(player));
    if (this.#scene.pace.mode === "turns" && connected.length > 0 && !recovery)
      history.recovery = { connected, dealt, downAtMs: this.#scene.run.nowMs };
    if (downMs > 0)
      history[connected.length > 0 ? "noticedOutages" : "unnoticedOutages"].add(
        this.#scene.run.nowMs,
        this.#scene.run.nowMs + downMs,
      );
    history.connected = [];
  }

  /**
   * The grace period of a player whom a restart cut off starts again when the match is back, at `upAtMs`. So their way
   * back is time away, as it is after their own absence. A further crash before they are back starts it once more.
   */
  #cutOff(host, connected, upAtMs) {
    for (const { id, claim } of this.#scene.players)
      if (claim?.code === host.name && (connected.includes(id) || claim.waysBack))
        (claim.waysBack ??= new Spans()).add(upAtMs, upAtMs + RETURN_MS);
  }

  observe(host, { inside, init }) {
    const { run, shape, players } = this.#scene;
    const { room, simulation } = inside;
    const { people, lifecycle } = room;
    const history = this.of(host.name);
    const { nowMs } = run;
    history.init = init;
    // A match that wakes under a new definition closes the sockets that outlived its hibernation.
    if (history.room !== room)
      for (const { player, awaySinceMs } of people)
        if (awaySinceMs !== null && history.connected.includes(player)) this.#cutOff(host, [player], awaySinceMs);
    history.room = room;
    // One who returns counts from their welcome. Until then they have been told nothing, and a crash does not cut them off.
    const isWelcomed = (seat) =>
      history.connected.includes(seat.player) || inside.connections.of(seat).state !== "joining";
    history.connected = people.filter((seat) => seat.isConnected && isWelcomed(seat)).map(({ player }) => player);
    const held = init.heldFor?.filter((player) => !room.seatOf(player)).length ?? 0;
    const isHolding = nowMs < (room.firstArrivalMs ?? Infinity) + REMATCH_HOLD_MS;
    history.set("full", people.length + (isHolding ? held : 0) >= shape.seats.max, nowMs);
    history.set(
      "unattended",
      people.every(({ isConnected, hasArrived }) => hasArrived && !isConnected),
      nowMs,
    );
    if (history.set("ended", lifecycle.ended !== null, nowMs))
      run.note(`${host.name} ends: ${lifecycle.ended.result.outcome} ${lifecycle.ended.result.reason}`);
    if (history.set("started", lifecycle.hasStarted, nowMs)) this.#checkStart(host, room);
    if (history.seats !== room.seats) this.#seatsChanged(host, history, inside);
    for (const player of players) if (player.claim?.code === host.name) this.#checkClaim(host, player, room);
    if (this.#scene.pace.mode === "turns") this.#checkTimer(history, this.#read(simulation.state.frame).board.length);
  }

  #seatsChanged(host, history, inside) {
    const { run } = this.#scene;
    const { seats, people, lifecycle } = inside.room;
    const players = people.map(({ player }) => player);
    checkInvariants(inside);
    if (String(players) !== String(history.players)) run.note(`${host.name} seats [${players}]`);
    history.maker ??= { player: players[0], atMs: run.nowMs };
    for (const player of players) if (!history.players.includes(player)) history.seatedAtMs.set(player, run.nowMs);
    for (const { player, token, hasArrived } of history.seats ?? []) {
      if (seats.some((seat) => seat.token === token)) continue;
      if (!hasArrived) history.lapsedAtMs.set(player, run.nowMs);
      else if (lifecycle.hasStarted) history.leftAtMs.set(player, run.nowMs);
    }
    Object.assign(history, { seats, players });
  }

  #checkStart(host, { seats }) {
    const { run, shape } = this.#scene;
    run.note(`${host.name} starts`);
    run.count(`started: ${this.#scene.pace.name}`);
    if (!shape.teams) return;
    const teams = seats.map(({ team }) => team);
    run.check("no team starts empty", new Set(teams).size > 1, () => `${host.name} starts with ${teams}.`);
  }

  /** A claim is a seat that its player was told of and has not given up. */
  #checkClaim(host, player, room) {
    const { run } = this.#scene;
    const { claim } = player;
    const seat = room.seatOf(player.id);
    if (this.of(host.name).connected.includes(player.id)) {
      claim.waysBack = undefined;
      if (!player.absences.overlaps(run.nowMs)) claim.presentAtMs = run.nowMs;
    }
    if (seat) claim.awaySinceMs = seat.awaySinceMs;
    if (seat?.number === claim.seat && !room.lifecycle.ended) return;
    player.claim = null;
    if (room.lifecycle.ended) return;
    const graceMs = this.#graceMs(host, claim);
    const awayMs = this.#awayMs(host, player, claim, claim.awaySinceMs + graceMs);
    const isLostReturn = this.of(host.name).lostReturns.includes(player.id);
    const check = host.outages.overlaps(claim.presentAtMs, run.nowMs)
      ? isLostReturn
        ? LOST_RETURN
        : "downtime costs nobody a seat"
      : "a seat waits for its player";
    run.check(check, awayMs >= graceMs, () => `${player.id} lost ${host.name} after ${awayMs} of ${graceMs} ms away.`);
  }

  /**
   * The time away that is not the match's doing. A match cannot know that a Lobby is down, so that counts too. Nor can
   * it know of an outage that cut nobody off, so that counts as well, unless the seat fell due during it.
   */
  #awayMs(host, player, { presentAtMs, waysBack = new Spans() }, dueMs) {
    const { run, service } = this.#scene;
    const wasDueInOutage =
      host.outages.overlaps(dueMs) &&
      host.outages.overlaps(dueMs + LATE_ALARM_MS) &&
      host.outages.overlaps(run.nowMs - RETURN_MS, run.nowMs);
    const causes = [
      player.absences,
      service.matchmakingOutages,
      ...(wasDueInOutage ? [] : [this.of(host.name).unnoticedOutages]),
    ];
    const away = [...causes.map((spans) => spans.extendedBy(RETURN_MS)), waysBack];
    const { noticedOutages } = this.of(host.name);
    const coveredMs = (all) => Spans.coveredMs(all, presentAtMs, run.nowMs);
    return coveredMs([...away, noticedOutages]) - coveredMs([noticedOutages]);
  }

  #graceMs(host, { presentAtMs }) {
    const { run, pace, shape } = this.#scene;
    const { facts, init } = this.of(host.name);
    const graceMs = graceMsOf(pace, shape);
    if (shape.graceSeconds || init.queue || pace.mode === "turns") return graceMs;
    const mayYield = facts.started.overlaps(run.nowMs) || facts.full.overlaps(presentAtMs, run.nowMs);
    const hasPlayed = facts.started.overlaps(presentAtMs);
    return hasPlayed ? graceMs : mayYield ? YIELDS_AFTER_MS : WAITING_ROOM_GRACE_MS;
  }

  #checkTimer(history, dealt) {
    const { run, pace } = this.#scene;
    const { recovery, connected } = history;
    history.dealt = dealt;
    if (!recovery) return;
    recovery.upAtMs ??= run.nowMs;
    const wasOverdue = recovery.upAtMs - recovery.downAtMs > pace.dealSeconds * 1000;
    const missing = recovery.connected.filter(
      (player) => !connected.includes(player) && history.players.includes(player),
    );
    const isWaiting = wasOverdue && missing.length > 0 && run.nowMs < recovery.upAtMs + RETURN_AFTER_CRASH_MS;
    const isLostReturn = missing.every((player) => history.lostReturns.includes(player));
    if (isWaiting)
      run.check(
        isLostReturn ? LOST_RETURN : "a timer waits after a crash",
        dealt <= recovery.dealt,
        () => `It ran without ${missing}.`,
      );
    if (!isWaiting || dealt > recovery.dealt) history.recovery = null;
    else recovery.connected = missing;
  }
}
