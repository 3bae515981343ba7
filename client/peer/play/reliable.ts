import type { Channel } from "../links/channel.ts";
import { decodeUtf8, utf8Bytes } from "../../../src/core/codec/utf8.ts";
import type { PlayEnd, PlayListener } from "./ends.ts";

const [BINARY, TEXT, CLOSE] = [0, 1, 2];

/** Carries a socket's frames and its close on a channel's reliable side. */
export function reliableEnd(channel: Channel, listener: PlayListener): PlayEnd {
  let isOpen = true;
  const finish = (code: number, reason: string): void => {
    isOpen = false;
    listener.close(code, reason);
  };
  const send = (kind: number, content: ArrayLike<number>): void => {
    const bytes = new Uint8Array(1 + content.length);
    bytes[0] = kind;
    bytes.set(content, 1);
    if (isOpen) channel.send(bytes);
  };
  channel.listen({
    message(bytes) {
      if (bytes[0] === BINARY) return listener.message(bytes.subarray(1));
      if (bytes[0] === TEXT) return listener.message(decodeUtf8(bytes.subarray(1)));
      channel.close();
      finish((bytes[1]! << 8) | bytes[2]!, decodeUtf8(bytes.subarray(3)));
    },
    datagram() {},
    closed: () => finish(1006, ""),
  });
  return {
    send: (data) => (typeof data === "string" ? send(TEXT, utf8Bytes(data)) : send(BINARY, data)),
    close(code, reason) {
      send(CLOSE, [code >> 8, code & 255, ...utf8Bytes(reason)]);
      if (isOpen) channel.close();
      isOpen = false;
    },
  };
}
