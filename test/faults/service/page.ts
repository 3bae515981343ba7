// One load of a game's page: the real client, with timers, requests and sockets that end when the page closes.
import { createClient } from "../../../client/api/create-client.ts";
import { runningPage } from "./globals.ts";

const ABNORMAL_CLOSURE = 1006;
const GOING_AWAY = 1001;
/** How long each end takes to give up on a connection whose packets vanish. */
const TCP_TIMEOUT_MS = 60_000;

/** A WebSocket, as the client sees it. Its `far` end is what the match sees. */
class PageSocket {
  readyState = 0;
  #page;
  #match;
  /** Set while packets vanish and the page has not noticed. */
  #deadSpan = null;
  #isCut = false;
  #lastMs = { up: 0, down: 0 };
  #far = {
    send: (data) => this.#down(() => this.onmessage?.({ data: typeof data === "string" ? data : data.slice().buffer })),
    close: (code, reason) => this.#down(() => this.#closed(code, reason)),
  };

  constructor(page, url) {
    this.#page = page;
    page.send(url, { headers: { upgrade: "websocket" } }).then(
      ({ webSocket: match }) => {
        if (!match || match.isDown) return this.#far.close(ABNORMAL_CLOSURE, "");
        if (this.#isCut || this.readyState > 0) return;
        this.#down(() => this.readyState === 0 && ((this.readyState = 1), this.onopen?.()));
        (this.#match = match).open(this.#far);
      },
      () => this.#far.close(ABNORMAL_CLOSURE, ""),
    );
  }

  send(data) {
    this.#across("up", () => this.#match.receive(this.#far, data));
  }

  close(code = 1000) {
    if (this.readyState >= 2) return;
    this.readyState = 2;
    this.#noticeDeath();
    this.#across("up", () => {
      this.#match?.closed(this.#far);
      this.#far.close(code, "");
    });
  }

  /** Loses what is on its way. Both ends learn of it at once, or if `isSilent` only when TCP gives up. */
  cut(isSilent) {
    if (this.#isCut) return;
    const { run, player } = this.#page;
    this.#isCut = true;
    if (this.readyState < 2) this.#deadSpan = player.absences.add(run.nowMs);
    const delayMs = isSilent ? TCP_TIMEOUT_MS : 0;
    run.after(delayMs, () => this.#match?.closed(this.#far));
    this.#page.after(delayMs, () => this.#closed(ABNORMAL_CLOSURE, ""));
  }

  #noticeDeath() {
    if (this.#deadSpan) this.#deadSpan.toMs = this.#page.run.nowMs;
    this.#deadSpan = null;
  }

  #closed(code, reason) {
    if (this.readyState === 3) return;
    this.readyState = 3;
    this.#noticeDeath();
    this.#page.sockets.delete(this);
    this.onclose?.({ code, reason });
  }

  #down(deliver) {
    this.#across("down", () => this.#page.isOpen && this.#page.within(deliver));
  }

  /** Messages keep their order, as TCP keeps it. */
  #across(way, deliver) {
    const { run, player } = this.#page;
    this.#lastMs[way] = Math.max(this.#lastMs[way], run.nowMs + player.oneWayMs());
    run.clock.at(this.#lastMs[way], () => this.#isCut || deliver());
  }
}

export class Page {
  isOpen = true;
  sockets = new Set();
  #service;

  constructor(run, service, player) {
    this.run = run;
    this.player = player;
    this.#service = service;
    this.openedAtMs = run.nowMs;
    /** A page keeps the version that it was loaded with. */
    this.rules = service.release.rules;
    const { id: token, name, region } = player;
    this.client = this.within(() => createClient("https://fair.test", { token, name, region }));
  }

  within(code) {
    return runningPage.run(this, code);
  }

  after(delayMs, task) {
    return this.run.after(delayMs, () => this.isOpen && this.within(task));
  }

  /** Carries a request to the Worker. It arrives even if the page closes meanwhile. */
  send(url, init) {
    const { run, player } = this;
    return new Promise((resolve, reject) =>
      run.after(player.oneWayMs(), () =>
        player.isOffline ? reject(new TypeError("Offline")) : resolve(this.#service.serve(player, url, init)),
      ),
    );
  }

  fetch(url, init) {
    return new Promise((resolve, reject) => {
      const failed = () => this.after(0, () => reject(new TypeError("Failed to fetch")));
      init.signal?.addEventListener("abort", failed);
      const answered = (response) =>
        this.after(this.player.oneWayMs(), () => (this.player.isOffline ? failed() : resolve(response)));
      this.send(url, init).then(answered, failed);
    });
  }

  connect(url) {
    const socket = new PageSocket(this, url.replace("ws", "http"));
    this.sockets.add(socket);
    return socket;
  }

  close() {
    this.isOpen = false;
    for (const socket of this.sockets) socket.close(GOING_AWAY);
  }
}
