import { EdgetickError } from "../../src/core/errors.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import * as wire from "../../src/core/protocol/peer/anchor-messages.ts";
import { holdersOf } from "../../src/match/anchor/placement.ts";
import { type Handover, decodeHandover } from "../../src/match/carry/handover.ts";
import type { Clock } from "../../src/runtime/ports.ts";
import type { Environment } from "../connection/ports.ts";
import type { Channel, Lane } from "./links/channel.ts";
import { PeerLinks } from "./links/peer-links.ts";
import { MeshRole } from "./mesh/mesh-role.ts";
import { TappedNetwork } from "./links/tapped-network.ts";
import type { Page } from "./page.ts";
import { dialAuthority } from "./play/dial.ts";
import type { PlayEnd, PlayListener } from "./play/ends.ts";
import { AuthorityRole } from "./roles/authority-role.ts";
import { MatchCopy } from "./roles/match-copy.ts";
import type { AnchorLine, Role, RoleContext } from "./roles/role.ts";
import { StandbyRole } from "./roles/standby-role.ts";

/** A page that could not keep the tick rate says that it is unfit for this long. */
const SLOW_MS = 120_000;
/** Links are left as they are for this long after a move to the edge. */
const LAST_WORDS_MS = 400;

export interface NodeListener {
  /** Sends it on the anchor's socket, if that is open. */
  send(bytes: Uint8Array): void;
  /** `dial` may now give what it could not before. */
  changed(): void;
}

/** A channel that waits for this page to hear of its term, or to get the match. */
interface EarlyChannel {
  readonly from: wire.PeerId;
  readonly lane: Lane;
  readonly term: number;
  readonly channel: Channel;
}

/** One page's part in a match that pages may carry. It keeps the links that the route asks for, and takes its role. */
export class PeerNode {
  readonly network: TappedNetwork;
  readonly #rules: Rules;
  readonly #environment: Environment;
  readonly #page: Page;
  readonly #listener: NodeListener;
  readonly #clock: Clock;
  readonly #links: PeerLinks;
  readonly #anchor: AnchorLine;
  readonly #stopWatching: (() => void)[];
  #self = 0;
  #route: wire.Route | null = null;
  /** The route that the links were last made for. It trails `route` while ICE servers are fetched. */
  #linkedRoute: wire.Route | null = null;
  #role: Role | null = null;
  #handover: Handover | null = null;
  #hasFetched = false;
  #early: EarlyChannel[] = [];
  #reportedJson = "";
  #keepsLinksUntilMs = -Infinity;
  #isSlow = false;
  #isSocketNew = false;

  constructor(rules: Rules, environment: Environment, page: Page, listener: NodeListener) {
    this.#rules = rules;
    this.#environment = environment;
    this.#page = page;
    this.#listener = listener;
    this.#clock = {
      now: () => environment.now(),
      setTimer: (callback, atMs) => environment.setTimer(callback, Math.max(0, Math.ceil(atMs - environment.now()))),
    };
    this.#anchor = {
      send: (message) => listener.send(wire.encodeToAnchor(message)),
      sendCheckpoint: (bytes) => wire.encodeCheckpointPieces(bytes).forEach((piece) => listener.send(piece)),
    };
    this.network = new TappedNetwork(page.network);
    this.#links = new PeerLinks(this.network, this.#clock, {
      signal: (to, text) => this.#anchor.send({ type: "signal", to, text }),
      changed: () => this.#report(),
      accepted: (from, lane, term, channel) => this.#accept({ from, lane, term, channel }),
      refused: (peer, problem) => this.#anchor.send({ type: "refused", peer, problem }),
      reportError: (error) => environment.reportError(error),
    });
    this.#stopWatching = [page.onChange(() => this.#report()), page.onUnload(() => this.resign())];
  }

  /** Null until the anchor has sent one. */
  get route(): wire.Route | null {
    return this.#route;
  }

  get role(): Role | null {
    return this.#role;
  }

  /** A new socket to the anchor has said hello. */
  reconnected(): void {
    this.#isSocketNew = true;
  }

  takeHandover(bytes: Uint8Array): void {
    this.#handover = decodeHandover(bytes);
    this.#takeRole();
  }

  hear(message: wire.FromAnchor): void {
    if (message.type === "signal") this.#links.signalled(message.from, message.text);
    else if (message.type === "route") this.#follow(message.self, message.route);
    else if (message.type === "stored" && message.term === this.#route?.term)
      this.#role?.stored(message.number, message.tick);
  }

  /** Connects to wherever the match runs on a page. Null until that is possible. */
  dial(listener: PlayListener): PlayEnd | null {
    const { placement, term } = this.#route!;
    if (placement.kind !== "player" || placement.authority === this.#self)
      return this.#role?.connect?.(listener) ?? null;
    const isWanted = this.#linkedRoute?.peers.some(({ id }) => id === placement.authority);
    if (!isWanted) return null;
    return dialAuthority(this.#links.open(placement.authority, "play", term), this.#rules, this.#clock, listener);
  }

  /** Tells the anchor that this page cannot play under the current term. */
  reportLost(): void {
    this.#anchor.send({ type: "lost", term: this.#route!.term });
  }

  /** Lets another page take over whatever this one runs. */
  resign(): void {
    this.#role?.resign();
  }

  close(): void {
    this.resign();
    this.#role?.close();
    this.#role = this.#route = null;
    this.#links.close();
    for (const stop of this.#stopWatching.splice(0)) stop();
  }

  #follow(self: wire.PeerId, route: wire.Route): void {
    const [before, old, isSocketNew] = [this.#route, this.#role, this.#isSocketNew];
    [this.#self, this.#route, this.#isSocketNew] = [self, route, false];
    const isNewTerm = route.term !== before?.term;
    if (isNewTerm || isSocketNew) [this.#reportedJson, this.#hasFetched] = ["", false];
    if (isNewTerm || !holdersOf(route.placement).includes(self)) {
      const { placement, term, tick } = route;
      const isPromoted = placement.kind === "player" && placement.authority === self && before?.term === term - 1;
      const copy = isPromoted && old instanceof StandbyRole ? old.takeCopy(tick) : null;
      old?.close();
      this.#role = null;
      if (copy) this.#begin(new AuthorityRole(this.#context, copy, route));
    } else {
      old?.routed(route);
      if (isSocketNew) old?.reconnected();
    }
    // The last messages of the pages that ran the match may still be on their way.
    if (isNewTerm)
      this.#keepsLinksUntilMs =
        before && route.placement.kind === "edge" ? this.#clock.now() + LAST_WORDS_MS : -Infinity;
    this.#link(route);
    this.#takeRole();
    this.#report();
  }

  /** Links to each hub. A hub links to everyone. An authority that has left stays linked, for its last messages. */
  #link(route: wire.Route): void {
    const { peers, placement } = route;
    const waitMs = this.#keepsLinksUntilMs - this.#clock.now();
    if (waitMs > 0)
      return void this.#environment.setTimer(() => this.#route === route && this.#link(route), waitMs + 1);
    const isHub = peers.some(({ id, hub }) => hub && id === this.#self);
    const others = peers.filter(({ id, hub }) => id !== this.#self && (hub || isHub));
    const want = (iceServers: Awaited<ReturnType<Page["iceServers"]>>): void => {
      if (this.#route !== route) return;
      const linked = this.#links.linked.map(({ peer }) => peer);
      const present = others.filter(({ id, connected }) => connected || linked.includes(id)).map(({ id }) => id);
      this.#links.want(
        this.#self,
        [...present, ...holdersOf(placement).filter((id) => linked.includes(id))],
        iceServers,
      );
      this.#linkedRoute = route;
      // A role opens channels, which need their links to be wanted.
      this.#role?.routed(route);
      this.#listener.changed();
    };
    if (others.length === 0) want([]);
    else void this.#page.iceServers().then(want);
  }

  #takeRole(): void {
    const [route, handover] = [this.#route, this.#handover];
    if (!route || this.#role || !holdersOf(route.placement).includes(this.#self)) return this.#admitEarly();
    const { placement, term } = route;
    if (handover?.term !== term) {
      if (!this.#hasFetched && (handover?.term ?? -1) < term) this.#anchor.send({ type: "fetch", term });
      this.#hasFetched = true;
      return;
    }
    this.#handover = null;
    const context = this.#context;
    if (placement.kind !== "player") return this.#begin(new MeshRole(context, handover, route));
    const copy = new MatchCopy(context, handover);
    this.#begin(
      placement.authority === this.#self
        ? new AuthorityRole(context, copy, route)
        : new StandbyRole(context, copy, route, placement.authority),
    );
  }

  #begin(role: Role): void {
    this.#role = role;
    if (role.simulation) this.#page.running?.(role.simulation);
    role.routed(this.#route!);
    this.#admitEarly();
    this.#listener.changed();
  }

  get #context(): RoleContext {
    const environment = this.#environment;
    return {
      rules: this.#rules,
      clock: this.#clock,
      self: this.#self,
      term: this.#route!.term,
      links: this.#links,
      anchor: this.#anchor,
      entropy: () => environment.entropy(),
      log: (line) => environment.reportError(new EdgetickError("rule_error", line)),
      tooSlow: () => {
        this.#isSlow = true;
        this.#report();
        const cancel = environment.setTimer(() => {
          this.#isSlow = false;
          this.#report();
        }, SLOW_MS);
        this.#stopWatching.push(cancel);
      },
    };
  }

  /** A peer has one channel waiting in each lane, which bounds them. */
  #accept(added: EarlyChannel): void {
    const replaced = this.#early.find(({ from, lane }) => from === added.from && lane === added.lane);
    replaced?.channel.close();
    this.#early = [...this.#early.filter((one) => one !== replaced), added];
    this.#admitEarly();
  }

  #admitEarly(): void {
    const current = this.#route?.term ?? -1;
    for (const early of this.#early.splice(0)) {
      const { from, lane, term, channel } = early;
      if (term < current) channel.close();
      else if (term === current && this.#role) this.#role.accept(from, lane, channel);
      else this.#early.push(early);
    }
  }

  /** Tells the anchor of this page's fitness and links, if they have changed. An unfit page gives up what it runs. */
  #report(): void {
    if (!this.#route) return;
    const { isHidden, isHandheld } = this.#page;
    const { unfit, handheld, fit } = wire.FITNESS;
    const fitness = isHidden || this.#isSlow ? unfit : isHandheld ? handheld : fit;
    const { linked } = this.#links;
    const json = JSON.stringify([fitness, linked.map(({ peer }) => peer)]);
    if (json !== this.#reportedJson) {
      const links = linked.map(
        ({ peer, rttMs }) => [peer, Math.min(Math.round(rttMs), wire.MAX_REPORTED_RTT_MS)] as const,
      );
      this.#anchor.send({ type: "report", fitness, links });
    }
    this.#reportedJson = json;
    if (fitness === unfit) this.resign();
  }
}
