// Checks what one page shows of one match, for as long as the page stays in it.

/** Slow writes and a slow link can hold a running match's ticks back this long. */
const FROZEN_AFTER_MS = 2500;
/** The others hear of a closed page within this long. */
const PRESENCE_LAG_MS = 2000;

const startsWith = (list, start) => start.every((card, at) => list[at] === card);

export class Screen {
  #scene;
  #player;
  #match;
  #host;
  #heard = new Set();
  #firstDraws;
  #openedAtMs;
  /** What the page showed at the last look. */
  #last;

  constructor(scene, player, match) {
    this.#scene = scene;
    this.#player = player;
    this.#match = match;
    this.#host = scene.service.match(match.code);
    this.#firstDraws = match.confirmed.draws;
    this.#openedAtMs = scene.run.nowMs;
    match.onSnapshot(() => this.#checkCards());
    match.on("drew", ({ draw }, { predicted }) => {
      if (predicted) return;
      scene.run.check("an event comes once", !this.#heard.has(draw), () => `${player.id} heard draw ${draw} twice.`);
      this.#heard.add(draw);
    });
    this.#checkCards();
  }

  /** Runs the checks that compare this moment with the last look. */
  look() {
    const { run, pace } = this.#scene;
    const { status, tick, confirmed } = this.#match;
    const last = this.#last;
    this.#last = { status, tick, draws: confirmed.draws, atMs: run.nowMs };
    if (status === "closed") return this.#checkClose();
    if (!last || run.nowMs - last.atMs < 500) return;
    const isSteady = ![this.#host.outages, this.#player.absences].some((spans) =>
      spans.overlaps(last.atMs - 8000, run.nowMs),
    );
    if (pace.mode === "turns") this.#checkEvents(last.draws);
    else if (
      isSteady &&
      this.#match.seat >= 0 &&
      last.status === "playing" &&
      status !== "ended" &&
      run.nowMs - last.atMs > FROZEN_AFTER_MS
    )
      run.check("a match in play ticks", tick > last.tick, () => `${this.#match.code} is still at tick ${tick}.`);
    if (isSteady && status === "ended") this.#checkPresence();
  }

  #checkCards() {
    const { run, watcher } = this.#scene;
    const { code, seat, confirmed } = this.#match;
    const { id, claim } = this.#player;
    const history = watcher.of(code);
    // A slower page may be behind the others, and a page that was replaced may be behind its successor.
    const keeps = (now, seen) => startsWith(now, seen) || startsWith(seen, now);
    const { board } = confirmed;
    if (String(board) !== String(this.board)) {
      const holds = keeps(board, history.board) && startsWith(board, this.board ?? []);
      run.check("a committed tick stands", holds, () => `${code}'s board ${history.board} became ${board}.`);
      this.board = [...board];
      if (board.length > history.board.length) history.board = this.board;
    }
    const hand = claim?.screen === this && confirmed.players.of(seat)?.hand;
    if (!hand || String(hand) === String(claim.hand)) return;
    run.check(
      "a card that was seen stays",
      startsWith(hand, claim.hand),
      () => `${id}'s ${claim.hand} became ${hand}.`,
    );
    claim.hand = [...hand];
  }

  /** A crash may lose events, but hibernation may not. */
  #checkEvents(draws) {
    const { run } = this.#scene;
    if (this.#host.outages.overlaps(this.#openedAtMs, run.nowMs) || this.#scene.service.release.version > 1) return;
    if (this.#match.seat < 0 || this.#match.status === "reconnecting") return;
    for (let draw = this.#firstDraws + 1; draw <= draws; draw++)
      run.check("a turn's event arrives", this.#heard.has(draw), () => `${this.#player.id} missed draw ${draw}.`);
    this.#firstDraws = Math.max(this.#firstDraws, draws);
  }

  #checkPresence() {
    const { run, watcher, players } = this.#scene;
    const { code, roster } = this.#match;
    for (const { id, name, quitAtMs, absences } of players) {
      const goneMs = quitAtMs.get(code);
      const hasGone = goneMs < run.nowMs - PRESENCE_LAG_MS && !watcher.of(code).connected.includes(id);
      const entry = hasGone && !absences.overlaps(goneMs, run.nowMs) && roster.find((one) => one.name === name);
      if (entry)
        run.check("presence stays live", !entry.connected, () => `${id} has left ${code}, and shows as connected.`);
    }
  }

  #checkClose() {
    const { run, service } = this.#scene;
    const { error, code, seat } = this.#match;
    const player = this.#player;
    const reasons = {
      update_needed: player.page.rules !== service.release.rules,
      replaced: player.secondTabs.overlaps(this.#openedAtMs, run.nowMs),
      // The MatchWatcher judges the loss of a seat.
      bad_token: seat >= 0 ? !player.claim : player.absences.overlaps(this.#openedAtMs, run.nowMs),
      ended: this.#scene.watcher.of(code).facts.ended.overlaps(run.nowMs),
      not_found: !this.#host.exists,
    };
    run.count(`closed: ${error?.code}`);
    run.check(
      "a page is closed for a true reason",
      reasons[error?.code],
      () => `${player.id} in ${code}: ${error?.code}.`,
    );
  }
}
