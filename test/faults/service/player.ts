// One person, who comes in by some way, plays, and reloads, leaves or asks for a rematch until the seed's time is up.
import { checkList, checkQueue, checkRefusal, checkSeated } from "./answer-checks.ts";
import { graceMsOf } from "./game.ts";
import { Page } from "./page.ts";
import { Spans } from "./run-state.ts";
import { Screen } from "./screen.ts";

/** Longer than the client waits for a silent server, and than it tries a socket. */
const ANSWERED_WITHIN_MS = 90_000;
/** Longer than a dead link takes to be noticed, and a reservation to expire. */
const SEAT_FREED_WITHIN_MS = 30_000;
/** After a crash or a late alarm, no seat expires for 10 s. Then its release takes a write. */
const KEPT_AFTER_TROUBLE_MS = 11_000;
const QUEUE_WAYS = ["queue", "party"];

export class Player {
  /** When this player could not have reached a match: no page was open, or its network was down. */
  absences = new Spans();
  secondTabs = new Spans();
  /** The seat that this player was given and has not given up. The MatchWatcher clears it when it is lost. */
  claim = null;
  /** Where this player stands in a queue, and since when. */
  search = null;
  /** When this player last called `leave` in each match, unless they have come back. */
  quitAtMs = new Map();
  /** The waiting room that quickPlay gave this player, and they have just left. */
  stuckRoom = null;
  /** The other member of this player's party. */
  friend = null;
  #scene;
  #run;
  #offlineUntilMs = 0;
  #askedAtMs = [];
  #rttMs;

  constructor(scene, id, name, region) {
    Object.assign(this, { id, name, region });
    this.#scene = scene;
    this.#run = scene.run;
    this.#rttMs = scene.run.random.pick([20, 60, 60, 250]);
  }

  get isOffline() {
    return this.#run.nowMs < this.#offlineUntilMs;
  }

  get asksInLastMinute() {
    return this.#askedAtMs.filter((atMs) => atMs > this.#run.nowMs - 60_000).length;
  }

  oneWayMs() {
    return this.#rttMs / 2 + (this.#run.entropy() % 8);
  }

  async play() {
    const run = this.#run;
    await run.sleep(run.chance(0.8) ? run.random.int(0, 1500) : run.random.int(0, 16_000));
    this.#load();
    // Each step gives the next way in, or nothing to choose one afresh.
    for (let next; run.nowMs < this.#scene.endMs;) next = await this.#visit(next ?? (await this.#chooseWay()));
    this.#note("closes the page");
    this.page.close();
    this.absences.add(run.nowMs);
  }

  #note(line) {
    this.#run.note(`${this.id} ${line}`);
  }

  #did(what, detail = "") {
    this.#run.count(what);
    this.#note(`${what} ${detail}`);
  }

  #load() {
    this.page = new Page(this.#run, this.#scene.service, this);
  }

  async #reload(awayMs) {
    this.page.close();
    this.absences.add(this.#run.nowMs, this.#run.nowMs + awayMs);
    await this.#run.sleep(awayMs);
    this.#load();
  }

  /** The first tab stays open a while, and is then closed. */
  #openSecondTab() {
    const [run, first] = [this.#run, this.page];
    const openMs = run.random.int(500, 6000);
    this.#did("second tab");
    // A first tab that is still asking may take the seat back, and then closes with it.
    this.secondTabs.add(run.nowMs, run.nowMs + openMs + 1000);
    if (this.search) this.absences.add(run.nowMs + openMs, run.nowMs + openMs);
    run.after(openMs, () => first.close());
    this.#load();
  }

  #goOffline(offlineMs, isSilent) {
    const run = this.#run;
    this.#did(isSilent ? "dead link" : "cut link", `for ${offlineMs} ms`);
    this.#offlineUntilMs = Math.max(this.#offlineUntilMs, run.nowMs + offlineMs);
    this.absences.add(run.nowMs, run.nowMs + offlineMs);
    for (const socket of this.page.sockets) socket.cut(isSilent);
  }

  async #chooseWay() {
    const { run, ways, codes, party, players } = this.#scene;
    const way = this.friend ? "party" : run.weighted(ways);
    if (way === "party")
      return { way, queue: party === "disagrees" && this === players[0] ? "casual" : this.#scene.queue };
    if (way === "queue") return { way, queue: this.#scene.queue };
    if (way === "quickPlay") return { way, options: run.chance(0.15) ? { map: run.random.int(1, 99) } : undefined };
    const code =
      way === "list"
        ? await this.#list()
        : way === "create"
          ? undefined
          : run.random.pick(codes.slice(-2).concat(codes.at(-1)));
    if (code) return { way: way === "list" ? "join" : way, code };
    return ways.some(([, one]) => one === "queue")
      ? { way: "queue", queue: this.#scene.queue }
      : { way: "create", isPublic: run.chance(0.7) };
  }

  async #list() {
    const { page } = this;
    const askedAtMs = this.#run.nowMs;
    const { items = [] } = await page.within(() => page.client.list(page.rules)).catch(() => ({}));
    this.#did("list", items.map(({ code }) => code).join());
    checkList(this.#scene, askedAtMs, items);
    return items.find(({ openSeats }) => openSeats > 0)?.code;
  }

  #call({ way, code, queue, options, isPublic, from, page }, signal) {
    const { client, rules } = page;
    const team = this.#scene.shape.teams && this.#run.chance(0.5) ? "red" : undefined;
    if (way === "create") return client.create(rules, { public: isPublic, team, signal });
    if (way === "quickPlay") return client.quickPlay(rules, { options, team, signal });
    if (way === "join") return client.join(rules, code, { team, signal });
    if (way === "watch") return client.watch(rules, code, { signal });
    if (way === "rematch") return from.rematch();
    const onStatus = ({ state }) => {
      if (page !== this.page || signal.aborted) return;
      if (this.search?.state !== state) this.#note(`is ${state}`);
      if (this.search?.state !== state) this.search = { state, queue, page, sinceMs: this.#run.nowMs };
      checkQueue(this.#scene, this);
    };
    const party = way === "party" ? { key: "a key that both friends have", size: 2 } : undefined;
    return client.queue(rules, { name: queue, party, signal, onStatus });
  }

  /** Asks to play, and stays in the match if there is one. Returns the next way in. */
  async #visit(entry) {
    const run = this.#run;
    const ask = { ...entry, page: this.page, startMs: run.nowMs };
    const { service } = this.#scene;
    ask.wasOutdated = (service.matches.get(ask.code)?.runningRelease ?? service.release) !== service.release;
    const cancel = new AbortController();
    this.#askedAtMs.push(run.nowMs);
    this.#did(`ask: ${ask.way}`, ask.code ?? ask.queue);
    const asked = ask.page
      .within(() => this.#call(ask, cancel.signal))
      .then(
        (match) => ({ match }),
        (error) => ({ error }),
      );
    const isQueue = QUEUE_WAYS.includes(ask.way);
    const isImpatient = ask.way !== "rematch" && !this.claim && run.chance(0.12);
    const patienceMs = isImpatient
      ? run.random.int(0, isQueue ? 2500 : 300)
      : isQueue && !this.claim
        ? run.random.int(8000, 30_000)
        : null;
    let answer = patienceMs === null ? undefined : await this.#within(patienceMs, asked);
    if (!answer && patienceMs !== null) {
      const action = run.random.pick(["cancel", "cancel", "reload", "second tab"]);
      if (action === "second tab") this.#openSecondTab();
      else this.#did(`${action} while asking`);
      this.search = null;
      if (action === "reload") await this.#reload(300);
      if (action !== "cancel") return entry;
      ask.isAborted = true;
      ask.page.within(() => cancel.abort());
    }
    answer ??= await this.#within(ANSWERED_WITHIN_MS, asked);
    this.search = null;
    // A claim that is lost during the ask leaves its player in a queue, where any wait is right.
    if (!isQueue || ask.isAborted || this.claim)
      run.check("every ask is answered", answer, () => `${this.id}'s ${ask.way} has no answer.`);
    if (!answer) return this.#reload(300);
    return answer.match ? this.#stay(ask, answer.match) : this.#refused(entry, ask, answer.error);
  }

  /** What the promise gives, or undefined if it takes longer. */
  #within(limitMs, promise) {
    return new Promise((resolve) => {
      const cancel = this.#run.after(limitMs, resolve);
      void promise.then((value) => (cancel(), resolve(value)));
    });
  }

  async #refused(entry, ask, error) {
    const run = this.#run;
    this.#note(`is refused: ${error.code}`);
    checkRefusal(this.#scene, this, ask, error);
    if (error.code === "aborted" && run.chance(0.3))
      await this.#expectNoSeat(
        "a cancel takes no seat",
        ask.startMs,
        (code) => this.#scene.watcher.of(code).seatedAtMs.get(this.id) > ask.startMs,
      );
    if (error.code === "update_needed") await this.#reload(300);
    else await run.sleep(this.claim ? 500 : run.random.int(1000, 5000));
    const mayRetry =
      ["busy", "unreachable", "update_needed", "replaced"].includes(error.code) &&
      (ask.way !== "rematch" || ask.page === this.page);
    return this.claim?.entry ?? (mayRetry ? entry : undefined);
  }

  /** Keeps the page open and does nothing, and then looks for a seat that should be gone. */
  async #expectNoSeat(check, sinceMs, isUnwanted, extraMs = 0) {
    const { run, service } = this.#scene;
    await run.sleep(SEAT_FREED_WITHIN_MS + extraMs);
    // A client stops trying after a while, so a long outage leaves the seat to its grace period.
    if (service.longOutages.overlaps(sinceMs, run.nowMs) || this.secondTabs.overlaps(sinceMs - 1000, run.nowMs)) return;
    const held = () =>
      [...service.matches.keys()].filter((code) => isUnwanted(code) && service.match(code).seats(this.id));
    while (held().length > 0 && service.troubles.overlaps(run.nowMs - KEPT_AFTER_TROUBLE_MS, run.nowMs))
      await run.sleep(1000);
    run.check(check, held().length === 0, () => `${this.id} still has a seat in ${held().join()}.`);
  }

  #arrive(ask, match) {
    const { run, codes } = this.#scene;
    const { code, seat } = match;
    this.#note(`is in ${code}, seat ${seat}, ${match.status}`);
    run.count(`seated: ${ask.way}`);
    checkSeated(this.#scene, this, ask, match);
    if (!codes.includes(code)) codes.push(code);
    this.quitAtMs.delete(code);
    this.stuckRoom = null;
    // After a reload a page makes the call that it made at first, or joins the code in its address.
    const first = ask.way === "rematch" ? ask.first : ask;
    const asksAgain = first.way === "quickPlay" || QUEUE_WAYS.includes(first.way);
    const entry = asksAgain
      ? { way: first.way, queue: first.queue, options: first.options }
      : { way: seat < 0 ? "watch" : "join", code };
    const hand = this.claim?.code === code ? this.claim.hand : [];
    const isRematch = ask.way === "rematch" || (this.claim?.isRematch ?? false);
    const screen = this.page.within(() => new Screen(this.#scene, this, match));
    const isOver = match.status === "closed" || this.#scene.watcher.of(code).sinceMs("ended") < Infinity;
    this.claim = seat < 0 || isOver ? null : { code, seat, entry, hand, screen, isRematch, presentAtMs: run.nowMs };
    return { entry, screen };
  }

  async #stay(ask, match) {
    const { run, pace, endMs } = this.#scene;
    const { entry, screen } = this.#arrive(ask, match);
    // As the docs advise, a page that is closed reloads at once.
    const closed = new Promise((resolve) =>
      this.page.within(() => match.onStatus(() => match.status === "closed" && resolve())),
    );
    const act = (action) => void this.page.within(action)?.catch(() => {});
    while (run.nowMs < endMs) {
      await this.#within(run.random.int(100, pace.mode === "turns" ? 9000 : 3500), closed);
      screen.look();
      if (match.status === "closed") {
        this.#note(`is closed: ${match.error?.code}`);
        await this.#reload(300);
        return this.claim?.entry;
      }
      const isEnded = match.status === "ended";
      const action = run.weighted(isEnded ? AFTER_THE_END : BEFORE_THE_END);
      if (action === "play" && match.seat >= 0) {
        const isHost = match.roster.some(({ seat, host }) => host && seat === match.seat);
        act(() => (match.status !== "waiting" ? match.command("draw") : isHost ? match.start() : match.setReady(true)));
      } else if (action === "link") this.#goOffline(run.random.pick([0, 1000, 3000, 14_000, 45_000]), run.chance(0.4));
      else if (action === "reload") {
        const awayMs = run.random.pick([300, 300, 300, 3000, run.random.int(7600, 8000), 45_000]);
        this.#did(awayMs > 300 ? "closed page" : "reload", `for ${awayMs} ms`);
        await this.#reload(awayMs);
        return entry;
      } else if (action === "second tab") {
        this.#openSecondTab();
        return entry;
      } else if (action === "rematch")
        return { way: "rematch", code: match.code, seat: match.seat, from: match, first: entry };
      else if (action === "leave") return this.#leave(ask, match);
    }
  }

  async #leave(ask, match) {
    const run = this.#run;
    const { code, status } = match;
    const wasOnline = !this.isOffline;
    if (wasOnline && run.chance(0.25)) this.#goOffline(run.random.pick([0, 2000]), true);
    this.#did("leave");
    const isHeard =
      !this.absences.overlaps(run.nowMs) && !this.#scene.service.troubles.overlaps(run.nowMs - 1000, run.nowMs);
    const isStuck = status === "waiting" && this.#scene.shape.start === "host";
    this.stuckRoom = isStuck && ask.way === "quickPlay" && isHeard ? code : null;
    this.claim = null;
    this.quitAtMs.set(code, run.nowMs);
    this.page.within(() => match.leave());
    // A ticking match is told once. If that is lost, the seat goes with its grace period.
    const { pace, shape, watcher } = this.#scene;
    const lapseMs =
      pace.mode !== "turns" && watcher.of(code).sinceMs("started") < Infinity ? graceMsOf(pace, shape) : 0;
    if (wasOnline && status !== "ended" && match.seat >= 0 && run.chance(0.4))
      await this.#expectNoSeat("leave() frees the seat", run.nowMs, (held) => held === code, lapseMs);
    else await run.sleep(run.random.int(0, 1500));
  }
}

const BEFORE_THE_END = [
  [66, "play"],
  [9, "link"],
  [11, "reload"],
  [4, "second tab"],
  [10, "leave"],
];
const AFTER_THE_END = [
  [50, "rematch"],
  [25, "leave"],
  [20, "wait"],
  [5, "reload"],
];
