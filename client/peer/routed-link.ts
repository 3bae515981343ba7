import type { Rules } from "../../src/core/game/rules.ts";
import { PEERS } from "../../src/core/protocol/capabilities.ts";
import { encodeHello } from "../../src/core/protocol/client-codec.ts";
import { HELLO, type Hello, LEAVE } from "../../src/core/protocol/messages.ts";
import { FROM_ANCHOR, HANDOVER, type Route, decodeFromAnchor } from "../../src/core/protocol/peer/anchor-messages.ts";
import { decodeHello } from "../../src/core/protocol/server-codec.ts";
import type { Environment } from "../connection/ports.ts";
import { type Link, type LinkListener, ReconnectingLink } from "../connection/reconnecting-link.ts";
import { strategyOf } from "../replication/mode-strategy.ts";
import type { Topology } from "../session/match-source.ts";
import type { Page } from "./page.ts";
import { PeerNode } from "./peer-node.ts";
import type { PlayEnd } from "./play/ends.ts";

/** An authority this silent is lost. It is longer than a standby takes to claim the match, which is the quicker cure. */
const SILENCE_MS = 1500;
/** The same before its first message, which may have to wait for a link to open. */
const FIRST_SILENCE_MS = 3000;
/** How long the last messages of a page that is giving the match to the edge are waited for. */
const DRAIN_MS = 300;
const REDIAL_MS = 250;
/** A poll this long after the last shows that this page was frozen, and so has not been listening. */
const FROZEN_MS = 1200;
const NORMAL_CLOSURE = 1000;

/** Play is on a page under this term. `end` is null between two attempts to reach it. */
interface OnPage {
  readonly term: number;
  readonly topology: Topology;
  end: PlayEnd | null;
  dialAtMs: number;
  /** When the anchor is told that this page is lost, unless it hears from the authority first. */
  lostAtMs: number;
  /** Set once the match is back on the edge: when to stop waiting for the page's last messages. */
  drainUntilMs?: number;
}

export interface RoutedListener {
  /** Play has begun to come from there. */
  moved(topology: Topology): void;
  /** The link has something to do, so `poll` should be called. */
  wake(): void;
}

function topologyOf({ placement, peers }: Route): Topology {
  if (placement.kind !== "player") return { kind: placement.kind };
  return { kind: "player", seat: peers.find(({ id }) => id === placement.authority)?.seat ?? -1 };
}

/**
 * A Session's link in a match that can move. It keeps one socket to the anchor, and sends the Session's messages wherever
 * the match runs. On each move it has the Session say hello again, which is all that a Session knows of a move.
 */
export class RoutedLink implements Link {
  readonly node: PeerNode;
  readonly #environment: Environment;
  readonly #session: LinkListener;
  readonly #listener: RoutedListener;
  readonly #anchor: ReconnectingLink;
  readonly #quietMs: number;
  /** Null while play is on the edge. */
  #onPage: OnPage | null = null;
  /** The newest term that the anchor has named, and the one in the last hello that asked the edge for play. */
  #term: number | undefined;
  #greetedTerm: number | undefined;
  #hello: Hello | undefined;
  /** `"moving"` is from a hello until its first answer. The Session goes on predicting, and its packets are dropped. */
  #play: "down" | "moving" | "up" = "down";
  #isSocketGreeted = false;
  #heardAtMs = 0;
  #polledAtMs = 0;

  constructor(rules: Rules, environment: Environment, page: Page, session: LinkListener, listener: RoutedListener) {
    this.#environment = environment;
    this.#session = session;
    this.#listener = listener;
    this.#quietMs = strategyOf(rules.game).quietMs;
    this.#anchor = new ReconnectingLink(environment, {
      opened: (nowMs) => {
        this.node.reconnected();
        this.#isSocketGreeted = true;
        if (this.#onPage) this.#greetAnchor(this.#onPage.term);
        else session.opened(nowMs);
      },
      message: (bytes, nowMs) => this.#readFromAnchor(bytes, nowMs),
      ponged: (rttMs) => this.#onPage ?? session.ponged?.(rttMs),
      lost: () => {
        this.#isSocketGreeted = false;
        if (this.#onPage) listener.wake();
        else this.#lose();
      },
      failed: (error) => session.failed(error),
    });
    this.node = new PeerNode(rules, environment, page, {
      send: (bytes) => this.#isSocketGreeted && this.#anchor.send(bytes),
      changed: () => listener.wake(),
    });
  }

  get state(): Link["state"] {
    return this.#anchor.state;
  }

  get isUp(): boolean {
    return this.#play !== "down";
  }

  get heardAtMs(): number {
    return this.#onPage ? this.#heardAtMs : this.#anchor.heardAtMs;
  }

  get awaitedSinceMs(): number {
    if (this.#play !== "up") return this.#heardAtMs;
    return this.#onPage ? Infinity : this.#anchor.awaitedSinceMs;
  }

  send(bytes: Uint8Array): void {
    const end = this.#onPage?.end;
    if (bytes[0] === HELLO) {
      this.#hello = decodeHello(bytes);
      if (this.#play === "up") this.#play = "moving";
      // No other page may learn the token. The link shows who is at its end.
      if (this.#onPage) end?.send(encodeHello({ ...this.#hello, token: "" }));
      else this.#greetAnchor((this.#greetedTerm = this.#term));
    } else if (bytes[0] === LEAVE) {
      end?.send(bytes);
      this.node.resign();
      if (this.#isSocketGreeted) this.#anchor.send(bytes);
    } else if (this.#play === "up") (this.#onPage ? end : this.#anchor)?.send(bytes);
  }

  pingSoon(): void {
    this.#anchor.pingSoon();
  }

  check(nowMs: number, rttMs: number): void {
    // The Session's round trip is to the authority, and the edge may be much further away.
    this.#anchor.check(nowMs, this.#onPage ? Math.max(rttMs, DRAIN_MS) : rttMs);
  }

  poll(nowMs: number, idle: boolean): number {
    const wasFrozen = nowMs - this.#polledAtMs > FROZEN_MS;
    this.#polledAtMs = nowMs;
    const pageMs = this.#onPage ? this.#pollPage(this.#onPage, wasFrozen, nowMs) : Infinity;
    return Math.min(pageMs, this.#anchor.poll(nowMs, idle || this.#onPage !== null));
  }

  /** `cause` is the error, if a message could not be read. The page that sent it is not tried again. */
  drop(cause?: unknown): void {
    const onPage = this.#onPage;
    if (!onPage) return this.#anchor.drop(cause);
    this.#hangUp(onPage);
    if (cause) [onPage.dialAtMs, onPage.lostAtMs] = [Infinity, 0];
    this.#lose();
  }

  close(onClosed?: (code: number) => void): void {
    if (this.#onPage) this.#hangUp(this.#onPage);
    this.node.close();
    [this.#onPage, this.#play] = [null, "down"];
    this.#anchor.close(onClosed);
  }

  #greetAnchor(term: number | undefined): void {
    const hello = this.#hello!;
    if (this.#isSocketGreeted)
      this.#anchor.send(encodeHello({ ...hello, capabilities: [...(hello.capabilities ?? []), PEERS], term }));
  }

  #readFromAnchor(bytes: Uint8Array, nowMs: number): void {
    if (bytes[0] === HANDOVER) return this.node.takeHandover(bytes);
    if (bytes[0] !== FROM_ANCHOR) return this.#onPage ? undefined : this.#deliver(bytes, { kind: "edge" }, nowMs);
    const message = decodeFromAnchor(bytes);
    this.node.hear(message);
    if (message.type === "route") this.#follow(message.route, message.served, nowMs);
    this.#listener.wake();
  }

  #follow(route: Route, isServed: boolean, nowMs: number): void {
    const { term, placement } = route;
    const onPage = this.#onPage;
    this.#term = term;
    if (placement.kind === "edge") {
      const isDraining = onPage?.end && this.#play === "up" && nowMs - this.#heardAtMs < DRAIN_MS + this.#quietMs;
      if (onPage) onPage.drainUntilMs ??= nowMs + (isDraining ? DRAIN_MS : 0);
      else if (!isServed && this.#greetedTerm !== term) this.#session.opened(nowMs);
    } else if (onPage?.term !== term) {
      if (onPage) this.#hangUp(onPage);
      if (this.#play === "up") this.#play = "moving";
      this.#onPage = { term, topology: topologyOf(route), end: null, dialAtMs: 0, lostAtMs: nowMs + FIRST_SILENCE_MS };
    }
    if (this.#onPage) this.#pollPage(this.#onPage, false, nowMs);
  }

  #pollPage(onPage: OnPage, wasFrozen: boolean, nowMs: number): number {
    if (onPage.drainUntilMs !== undefined) {
      if (onPage.end && nowMs < onPage.drainUntilMs) return onPage.drainUntilMs;
      this.#hangUp(onPage);
      this.#onPage = null;
      this.#session.opened(nowMs);
      if (!this.#isSocketGreeted) this.#lose();
      return Infinity;
    }
    if (!onPage.end && nowMs >= onPage.dialAtMs) this.#dial(onPage, nowMs);
    if (wasFrozen && this.#play === "up") onPage.lostAtMs = Math.max(onPage.lostAtMs, nowMs + SILENCE_MS / 2);
    if (nowMs >= onPage.lostAtMs) {
      onPage.lostAtMs = nowMs + SILENCE_MS;
      this.node.reportLost();
      this.#lose();
    }
    // It must be polled often enough to tell a frozen page from a quiet one.
    const dialMs = onPage.end || onPage.dialAtMs <= nowMs ? Infinity : onPage.dialAtMs;
    return Math.min(onPage.lostAtMs, dialMs, nowMs + FROZEN_MS / 2);
  }

  #dial(onPage: OnPage, nowMs: number): void {
    const isCurrent = (): boolean => this.#onPage === onPage && onPage.end === end;
    const end: PlayEnd | null = this.node.dial({
      message: (data) => {
        if (!isCurrent() || typeof data === "string") return;
        const atMs = this.#environment.now();
        onPage.lostAtMs = atMs + SILENCE_MS + this.#quietMs;
        this.#deliver(data, onPage.topology, atMs);
      },
      // A page's word that this seat is gone counts for nothing. If it is true, the anchor closes its socket too.
      close: () => {
        if (!isCurrent()) return;
        [onPage.end, onPage.dialAtMs] = [null, this.#environment.now() + REDIAL_MS];
        if (this.#play === "up") this.#play = "moving";
        this.#listener.wake();
      },
    });
    onPage.end = end;
    if (end) this.#session.opened(nowMs);
  }

  #hangUp(onPage: OnPage): void {
    const { end } = onPage;
    onPage.end = null;
    end?.close(NORMAL_CLOSURE, "");
  }

  #deliver(bytes: Uint8Array, topology: Topology, nowMs: number): void {
    if (this.#play !== "up") this.#listener.moved(topology);
    [this.#play, this.#heardAtMs] = ["up", nowMs];
    this.#session.message(bytes, nowMs);
  }

  #lose(): void {
    this.#play = "down";
    this.#session.lost();
  }
}
