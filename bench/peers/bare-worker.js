// The floor: a Durable Object that takes every message and sends one to each socket every tick, and does nothing else.
import { DurableObject } from "cloudflare:workers";
import { TICK_RATE } from "../live/constants.ts";

export class Bare extends DurableObject {
  #sockets = [];
  #payloadBytes = 0;
  #dueMs = 0;

  fetch(request) {
    const [client, server] = Object.values(new WebSocketPair());
    this.ctx.acceptWebSocket(server);
    this.#payloadBytes = Number(new URL(request.url).searchParams.get("bytes"));
    if (this.#sockets.push(server) === 1) {
      this.#dueMs = Date.now();
      this.#tick();
    }
    return new Response(null, { status: 101, webSocket: client });
  }

  webSocketMessage() {}

  webSocketClose(socket) {
    this.#sockets = this.#sockets.filter((other) => other !== socket);
  }

  #tick() {
    if (this.#sockets.length === 0) return;
    const payload = new Uint8Array(this.#payloadBytes);
    for (const socket of this.#sockets) socket.send(payload);
    this.#dueMs += 1000 / TICK_RATE;
    setTimeout(() => this.#tick(), Math.ceil(this.#dueMs - Date.now()));
  }
}

export default {
  fetch(request, _env, ctx) {
    if (!request.headers.has("upgrade")) return new Response("ok");
    return ctx.exports.Bare.getByName(new URL(request.url).pathname).fetch(request);
  },
};
