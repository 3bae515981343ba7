// A socket to a match that a test drives by hand.
import { once } from "node:events";
import { WebSocket } from "ws";
import { encodeHello } from "../../src/core/protocol/client-codec.ts";
import { PROTOCOL_VERSION } from "../../src/core/protocol/messages.ts";
import type { Game } from "../../src/index.ts";

export async function rawSocket(url: string, { name, version, layout }: Game, code: string) {
  const socket = new WebSocket(`${url.replace("http", "ws")}/v1/games/${name}/matches/${code}/socket`, {
    perMessageDeflate: false,
  });
  const received: Buffer[] = [];
  const closed = new Promise((resolve) =>
    socket.on("close", (closeCode, reason) => resolve({ code: closeCode, reason: String(reason) })),
  );
  socket.on("message", (data: Buffer) => received.push(data));
  await once(socket, "open");
  socket.on("error", () => {});
  const hello = (token: string) =>
    socket.send(
      encodeHello({
        protocol: PROTOCOL_VERSION,
        game: name,
        version,
        fingerprint: layout.fingerprint,
        token,
        stream: "raw",
      }),
    );
  return { socket, received, closed, hello };
}
