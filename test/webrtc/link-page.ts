// A page with one end of one link. The test carries its signals, through `sendSignal`.
import { BrowserPage } from "../../client/peer/webrtc/browser-page.ts";

const page = new BrowserPage(async () => []);
const heard = { opened: 0, closed: 0, refused: [], messages: [], datagrams: [] };
const channels = [];
const { createDataChannel } = RTCPeerConnection.prototype;
RTCPeerConnection.prototype.createDataChannel = function (...args) {
  Object.assign(globalThis, { connection: this });
  channels.push(createDataChannel.apply(this, args));
  return channels.at(-1);
};

/** Bytes of some size, which start with a number. */
const numbered = (number, size = 4) => new Uint8Array(new Uint32Array(size / 4).fill(number).buffer);
const numberOf = (bytes) => new Uint32Array(bytes.buffer, 0, 1)[0];

function start(isCaller, iceServers) {
  const link = page.network.link(isCaller, iceServers, {
    signal: (text) => globalThis.sendSignal(text),
    opened: () => heard.opened++,
    message: (bytes) => heard.messages.push(numberOf(bytes)),
    datagram: (bytes) => heard.datagrams.push(numberOf(bytes)),
    closed: () => heard.closed++,
    refused: (problem) => heard.refused.push(problem),
  });
  Object.assign(globalThis, { link });
}

Object.assign(globalThis, { page, heard, channels, numbered, start });
