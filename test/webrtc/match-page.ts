// A page that plays the games of games.ts through `edgetick/peer`.
import { createPeerClient } from "edgetick/peer";
import { ALL_RULES } from "./games.ts";

const client = createPeerClient(new URLSearchParams(location.search).get("server"));
const connections = [];
/** Each change of topology, with its time. */
const moves = [];
const received = { socket: 0, channel: 0 };

const { createDataChannel } = RTCPeerConnection.prototype;
RTCPeerConnection.prototype.createDataChannel = function (...args) {
  if (!connections.includes(this)) connections.push(this);
  const channel = createDataChannel.apply(this, args);
  channel.addEventListener("message", () => received.channel++);
  return channel;
};
globalThis.WebSocket = class extends WebSocket {
  constructor(url) {
    super(url);
    this.addEventListener("message", () => received.socket++);
  }
};

/** Walks from now on, so that the others can see this player's input arrive. */
function adopt(match) {
  Object.assign(globalThis, { match });
  match.onTopology(() => moves.push({ ...match.topology, atMs: Date.now() }));
  if (match.seat !== null) match.setInput({ move: { x: 1, y: 0 } });
  return match.code;
}

async function enter(method, name, ...rest) {
  const rules = ALL_RULES.find(({ game }) => game.name === name);
  return adopt(await client[method](rules, ...rest));
}

/** For each connected link, the types of its two candidates. */
async function routes() {
  const connected = connections.filter(({ connectionState }) => connectionState === "connected");
  return (await Promise.all(connected.map((connection) => connection.getStats()))).map((stats) => {
    const pair = stats.get([...stats.values()].find(({ type }) => type === "transport").selectedCandidatePairId);
    return [pair.localCandidateId, pair.remoteCandidateId].map((id) => stats.get(id).candidateType);
  });
}

Object.assign(globalThis, { enter, adopt, routes, moves, received });
