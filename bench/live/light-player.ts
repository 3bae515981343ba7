// A player that steers and confirms what it gets, but decodes only headers. Hundreds fit beside the server.
import type { Game } from "../../src/core/game/game.ts";
import { decodeMessage, encodeHello, encodePacket } from "../../src/core/protocol/client-codec.ts";
import { HEARTBEAT_MS, PROTOCOL_VERSION } from "../../src/core/protocol/messages.ts";
import { INPUT, pack } from "../../src/core/schema/pack.ts";
import type { Steering } from "./constants.ts";
import { WatchedSocket } from "./sockets.ts";

/** How far ahead of the last snapshot an input is stamped. */
const LEAD_TICKS = 3;

async function post(url: string, body: object, token?: string): Promise<{ token: string }> {
  const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
  const response = await fetch(url, { method: "POST", headers, body: JSON.stringify(body) });
  if (!response.ok) throw new Error(`${url}: ${await response.text()}`);
  return (await response.json()) as { token: string };
}

export class LightPlayer {
  readonly #game: Game;
  readonly #socket: WatchedSocket;
  #tick = 0;
  #serial = 0;
  #sentAtMs = 0;
  #receipt: number | null = null;

  private constructor(game: Game, socket: WatchedSocket) {
    this.#game = game;
    this.#socket = socket;
    socket.on("message", (data: Uint8Array | ArrayBuffer) => this.#receive(new Uint8Array(data)));
  }

  /** Resolves at the first message from the match. */
  static async join(url: string, game: Game, code: string): Promise<LightPlayer> {
    const { name, version, fingerprint } = game;
    const match = `${url}/v1/games/${name}/matches/${code}`;
    const guest = await post(`${url}/v1/guests`, {});
    const { token } = await post(`${match}/join`, { version, fingerprint }, guest.token);
    const socket = new WatchedSocket(`${match.replace("http", "ws")}/socket`);
    const player = new LightPlayer(game, socket);
    const hello = { protocol: PROTOCOL_VERSION, game: name, version, fingerprint, token, stream: "light" };
    socket.on("open", () => socket.send(encodeHello(hello)));
    return new Promise((resolve, reject) => socket.once("message", () => resolve(player)).once("close", reject));
  }

  get status(): string {
    return this.#socket.readyState === WatchedSocket.OPEN ? "playing" : "closed";
  }

  setInput(steering: Steering): void {
    this.#send(steering);
  }

  #receive(bytes: Uint8Array): void {
    const { header, body } = decodeMessage(this.#game.layout, bytes);
    if (body) this.#tick += body.flag() ? 1 : body.unsigned();
    this.#receipt = header.receipt ?? this.#receipt;
    if (performance.now() - this.#sentAtMs > 2 * HEARTBEAT_MS) this.#send(null);
  }

  #send(steering: Steering | null): void {
    const { layout } = this.#game;
    const tick = this.#tick + LEAD_TICKS;
    const inputs = steering ? [{ tick, values: pack(layout.input, steering, INPUT), presses: 0, viewLag: 2 }] : [];
    const [serial, receipt] = [++this.#serial & 255, this.#receipt];
    this.#socket.send(
      encodePacket(layout, { serial, tick, viewLag: 2, receipt, inputs, commands: [], answered: 0, check: null }),
    );
    [this.#sentAtMs, this.#receipt] = [performance.now(), null];
  }
}
