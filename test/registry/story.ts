// Plays a story against the service simulation's objects, on virtual time and with no faults but the story's own.
import { defineGame, defineRules, t } from "edgetick";
import { expect } from "vitest";
import { decodeStored } from "../../src/core/formats/stored-match.ts";
import { CAPABILITIES } from "../../src/core/protocol/capabilities.ts";
import { encodeHello } from "../../src/core/protocol/client-codec.ts";
import { PROTOCOL_VERSION } from "../../src/core/protocol/messages.ts";
import { createApp } from "../../src/http/app.ts";
import { configure } from "../../src/http/config.ts";
import { createOperations } from "../../src/http/operations/operations.ts";
import { matchShardOf, playerShardOf } from "../../src/matchmaking/registry/services.ts";
import { GAME, PACES, SHAPES } from "../faults/service/game.ts";
import { withVirtualGlobals } from "../faults/service/globals.ts";
import { RunState } from "../faults/service/run-state.ts";
import { Service } from "../faults/service/service.ts";
import { encodeStoredV1 } from "../support/format-1.ts";

const game = defineGame({ name: GAME, mode: "turns", seats: { min: 1, max: 4 }, state: { moves: t.int(0, 9) } });
export const rules = defineRules(game, { graceSeconds: Infinity });

function sceneOf(run, service, hosted) {
  const unlimited = { requestsPerMinutePerPlayer: Infinity, requestsPerMinutePerAddress: Infinity };
  const config = configure(
    {
      games: [hosted],
      queues: { [GAME]: { ranked: { seats: 2 } } },
      authenticate: (id) => ({ id, name: id }),
      limits: { ...unlimited, createsPerMinutePerAddress: Infinity },
    },
    run.entropy,
  );
  const services = service.servicesFor(null);
  const ports = { services, checkServices() {}, entropy: run.entropy, addressOf: () => "", regionOf: () => "weur" };
  service.release = { version: 1, rules: hosted, config, app: createApp(config, ports) };
  service.matchSettings = config.match;
  service.onWrite = () => {};
  service.watcher = { observe() {}, crashed() {} };

  /** Gives the answer's body, or its error. */
  async function http(player, method, path, body = method === "GET" ? undefined : {}) {
    const headers = { authorization: `Bearer ${player}`, ...(body && { "content-type": "application/json" }) };
    const init = { method, headers, body: body && JSON.stringify(body) };
    const answer = await (await service.serve({ id: player }, `http://test/v1/games/${GAME}/${path}`, init)).json();
    return answer.error ?? answer;
  }

  function connect({ code, token }) {
    const { version, fingerprint } = hosted.game;
    const hello = { protocol: PROTOCOL_VERSION, game: GAME, version, fingerprint, token, stream: run.uuid() };
    const host = service.match(code);
    const socket = {
      code,
      closed: null,
      send() {},
      close: (closeCode, reason) => void (socket.closed = [closeCode, reason]),
      drop: () => host.closed(socket),
    };
    host.open(socket);
    host.receive(socket, encodeHello({ ...hello, capabilities: CAPABILITIES }));
    return socket;
  }

  const server = createOperations(config, ports);
  return {
    run,
    service,
    services,
    server,
    http,
    connect,
    create: async (player, body) => connect(await http(player, "POST", "matches", body)),
    join: async (player, code) => connect(await http(player, "POST", `matches/${code}/join`)),
    listed: async (query) => (await server.matches(GAME, query)).items,
    seatsOf: async (player) => (await http(player, "GET", "seats")).items.map(({ code }) => code),
    matchShard: (code) => service.matchIndex(matchShardOf(code)),
    playerShard: (player) => service.playerIndex(playerShardOf(player)),
  };
}

/** Time stops when the story ends. Anything that the server logs, besides an outage, fails it. */
export async function story(tell, { hosted = rules, seed = 1 } = {}) {
  const run = new RunState(seed, {});
  const service = new Service(run, PACES[0][1], SHAPES[0]);
  let outcome;
  try {
    await withVirtualGlobals(run, service.log, async () => {
      const told = tell(sceneOf(run, service, hosted));
      const stop = () => ((outcome = told), (run.clock.runNext = () => false));
      told.then(stop, stop);
      await run.runToEnd();
    });
  } finally {
    service.dispose();
  }
  expect(run.failures).toEqual([]);
  await (outcome ?? Promise.reject(new Error("The story is waiting, and nothing more can happen.")));
}

/** Makes a stored match look as the first release left it, of which no index has heard. */
export function asReleased({ service }, code) {
  for (const index of service.indexes.values()) {
    const tables = index.name.startsWith("Match") ? ["matches", "totals"] : ["records"];
    for (const table of tables) index.sql.query(`DELETE FROM ${table}`);
  }
  const { object } = service.match(code);
  for (const [key, bytes] of object.lastSegmentRows) {
    const { segment, room } = decodeStored(bytes);
    object.rows.set(key, encodeStoredV1(segment, { ...room, registry: undefined }));
  }
  return object;
}
