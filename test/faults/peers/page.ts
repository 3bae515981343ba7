// One page, watched from outside: what its socket carries, the timers that it sets, and what its player is shown.
import { decodeUtf8 } from "../../../src/core/codec/utf8.ts";
import { CLOSE_CODES } from "../../../src/core/protocol/close-codes.ts";
import * as wire from "../../../src/core/protocol/peer/anchor-messages.ts";
import { holdersOf } from "../../../src/match/anchor/placement.ts";

const MISCONDUCT = [CLOSE_CODES.bad_message, CLOSE_CODES.too_large, CLOSE_CODES.rate_limited];

export class WatchedPage {
  /** Set once it has joined, as `sim.join` gives them. */
  match;
  link;
  /** The last route that it was sent, and its id in it. */
  route = null;
  self = null;
  socket = null;
  timers = 0;
  /** What the anchor has sent it: signals, and everything else. */
  signalBytesDown = 0;
  messagesDown = 0;
  hasVanished = false;
  isHidden = false;
  /** Set on a spiteful page. It returns what to send the anchor in a message's place. */
  tamper = null;
  pressedAtMs = -Infinity;
  #run;

  constructor(run, person, isPlain) {
    this.#run = run;
    this.person = person;
    this.isPlain = isPlain;
    this.name = person.name + "'".repeat(person.pages.length);
  }

  get isOpen() {
    return !!this.match && !this.hasVanished && this.match.status !== "closed" && this.match.status !== "ended";
  }

  holdsUnder(route) {
    return !!route && holdersOf(route.placement).includes(this.self);
  }

  /** Takes the arguments of `openMatch` or `openPeerMatch`, before the page has done anything. */
  watch(environment, page) {
    const { setTimer, connect } = environment;
    const { running } = page;
    environment.setTimer = (callback, delayMs) => {
      let isPending = true;
      const settle = () => {
        if (isPending) this.timers--;
        isPending = false;
      };
      this.timers++;
      const cancel = setTimer(() => (settle(), callback()), delayMs);
      return () => (settle(), cancel());
    };
    environment.connect = (listener) => (this.socket = this.#connect(connect, listener));
    page.running = (simulation) => {
      running(simulation);
      this.#run.terms.beganOnPage(this, simulation.state.tick);
    };
  }

  #connect(connect, listener) {
    const socket = connect({
      open: () => listener.open(),
      message: (data) => {
        const message = data[0] === wire.FROM_ANCHOR && wire.decodeFromAnchor(data);
        if (message?.type === "signal") this.signalBytesDown += data.length;
        else this.messagesDown++;
        if (message?.type === "route") {
          [this.route, this.self] = [message.route, message.self];
          this.#run.terms.routed(this);
        }
        listener.message(data);
      },
      close: (code, reason) => {
        const isFair = !MISCONDUCT.includes(code) || this.person.isSpiteful;
        this.#run.check("honest", isFair, () => `The anchor closed ${this.name}: ${reason}`);
        listener.close(code, reason);
      },
    });
    const send = (data) => {
      const message = data[0] === wire.TO_ANCHOR ? JSON.parse(decodeUtf8(data.subarray(1))) : null;
      if (message && !this.hasVanished) this.#sent(message);
      socket.send(this.tamper?.(data, message) ?? data);
    };
    return { send, sendRaw: (data) => socket.send(data), close: (code) => socket.close(code) };
  }

  #sent({ type, term, peer, problem, cause }) {
    const run = this.#run;
    if (type === "lost") run.tell(`${this.name} is lost in term ${term}${cause ? `: ${cause}` : ""}`);
    if (type !== "refused" || this.person.isSpiteful) return;
    const accused = run.pages.find(({ self }) => self === peer);
    run.check("honest", accused?.person.isSpiteful, () => `${this.name} refused ${accused?.name}: ${problem}`);
  }
}
