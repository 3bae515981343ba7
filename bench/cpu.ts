// Server CPU for the same live game. All the servers run at once, so other load on the machine falls on all alike.
// First, because a client library may note the global WebSocket as it loads.
import { WatchedSocket, trafficOf } from "./live/sockets.ts";

import { Client as ColyseusClient } from "@colyseus/sdk";
import { createClient } from "edgetick/client";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { PLAYERS, type Steering, TICK_RATE, WORLD, randomSteering } from "./live/constants.ts";
import { walk } from "./live/games.ts";
import { type Server, startBareObject, startColyseus, startEdgetick } from "./live/servers.ts";
import { playEveryTick } from "./live/ticking.ts";
import type { ColyseusInput } from "./peers/colyseus-server.ts";
import { cpuMs, median, times, verdict } from "./support/measure.ts";
import { plotBars } from "./support/plot.ts";
import type { Settings } from "./support/settings.ts";
import { seeded } from "./workloads.ts";

const MATCHES = 2;
/** Lets the compilers do most of their work first. What remains of it counts, for every server. */
const WARM_UP_MS = 20_000;
const SETTLE_MS = 2000;
const WINDOWS = 7;
const WINDOW_MS = 2000;
const NAMES = ["edgetick", "Colyseus, with its input loop", "Colyseus, a message on change", "Bare Durable Object"];

interface Player {
  /** Called once a tick, with the new input if there is one. */
  play(steering: Steering | null): void;
  /** Whether it sees a full match in which everyone has moved. */
  seesPlay(): boolean;
  leave(): void;
}

function haveMoved(players: readonly { x: number; y: number }[], start: number): boolean {
  return players.length === PLAYERS && players.every(({ x, y }) => x !== start || y !== start);
}

async function joinEdgetick(url: string): Promise<Player[]> {
  const matches = [await createClient(url).create(walk)];
  while (matches.length < PLAYERS) matches.push(await createClient(url).join(walk, matches[0]!.code));
  return matches.map((match) => ({
    play: (steering) => steering && match.setInput(steering),
    seesPlay: () => match.status === "playing" && haveMoved([...match.confirmed.players], WORLD / 2),
    leave: () => match.leave(),
  }));
}

async function joinColyseus(url: string, name: "predicted" | "unpredicted"): Promise<Player[]> {
  const rooms = [await new ColyseusClient(url).create(name)];
  while (rooms.length < PLAYERS) rooms.push(await new ColyseusClient(url).joinById(rooms[0]!.roomId));
  return rooms.map((room) => {
    const input = name === "predicted" ? room.input<ColyseusInput>() : null;
    return {
      play(steering) {
        if (steering) {
          const { move } = steering;
          const [x, y, aim] = [move.x * 1000, move.y * 1000, (steering.aim / Math.PI) * 32_767].map(Math.round);
          if (input) Object.assign(input.data, { x, y, aim });
          else room.send(0, [x, y, aim]);
        }
        input?.send();
      },
      seesPlay: () => haveMoved([...room.state.players.values()], WORLD * 8),
      leave: () => void room.leave(),
    };
  });
}

/** Each of edgetick's sockets gets a twin to the bare object, which sends it whatever edgetick's client sends. */
async function mirror(from: Server, to: Server): Promise<void> {
  const traffic = trafficOf(from.url);
  const before = { ...traffic };
  await sleep(SETTLE_MS);
  const bytes = Math.round((traffic.bytesDown - before.bytesDown) / (traffic.messagesDown - before.messagesDown));
  for (const [index, socket] of WatchedSocket.all.filter(({ url }) => trafficOf(url) === traffic).entries()) {
    const twin = new WatchedSocket(`${to.url}/${Math.floor(index / PLAYERS)}?bytes=${bytes}`);
    await once(twin, "open");
    socket.onSend = (data) => twin.send(data);
    socket.on("close", () => twin.terminate());
  }
}

/** For each window and server: CPU milliseconds, and messages in and out, for a second of one match. */
async function sample(servers: readonly Server[]): Promise<number[][][]> {
  const read = (): number[][] =>
    servers.map(({ pid, url }) => [cpuMs(pid), trafficOf(url).messagesUp, trafficOf(url).messagesDown]);
  const windows = [];
  while (windows.length < WINDOWS) {
    const [before, startMs] = [read(), performance.now()];
    await sleep(WINDOW_MS);
    const matchSeconds = (MATCHES * (performance.now() - startMs)) / 1000;
    windows.push(
      read().map((totals, server) => totals.map((total, kind) => (total - before[server]![kind]!) / matchSeconds)),
    );
  }
  return windows;
}

export async function run(settings: Settings): Promise<void> {
  const servers = [
    await startEdgetick(),
    await startColyseus(),
    await startColyseus(),
    await startBareObject(),
  ] as const;
  const [edgetick, predicted, unpredicted, bare] = servers;
  const players: Player[] = [];
  for (let match = 0; match < MATCHES; match++) {
    players.push(...(await joinEdgetick(edgetick.url)));
    players.push(...(await joinColyseus(predicted.url, "predicted")));
    players.push(...(await joinColyseus(unpredicted.url, "unpredicted")));
  }
  const random = seeded(1);
  const plays = players.map((player) => (changes: boolean) => player.play(changes ? randomSteering(random) : null));
  const rows = [];
  const groups: [string, number[]][] = [];
  for (const [label, changesASecond] of [
    ["every tick", TICK_RATE],
    ["4 a second", 4],
  ] as const) {
    const stopPlaying = playEveryTick(plays, changesASecond);
    if (groups.length === 0) await mirror(edgetick, bare);
    await sleep(groups.length === 0 ? WARM_UP_MS : SETTLE_MS);
    const windows = await sample(servers);
    stopPlaying();
    if (!players.every((player) => player.seesPlay())) throw new Error("A client does not see the game being played.");
    const typical = (server: number, kind: number): number => median(windows.map((window) => window[server]![kind]!));
    groups.unshift([`Input changes ${label}`, NAMES.map((_, server) => typical(server, 0))]);
    rows.unshift(
      ...NAMES.map((name, server) => {
        const ratio = median(windows.map((window) => window[0]![0]! / window[server]![0]!));
        const target = changesASecond === 4 ? [null, 0.85, 0.8, 1.15][server] : null;
        return {
          "Input changes": label,
          Server: name,
          "Messages in / out": `${Math.round(typical(server, 1))} / ${Math.round(typical(server, 2))}`,
          "CPU (ms)": typical(server, 0).toFixed(1),
          "edgetick takes": server === 0 ? "" : times(ratio),
          Target: target ? verdict(`at most ${target}×`, ratio <= target) : "",
        };
      }),
    );
  }
  for (const player of players) player.leave();
  await sleep(200);
  for (const server of servers) await server.stop();
  console.table(rows);
  plotBars(settings, "server-cpu", {
    title: "Server CPU for a second of a 16-player match, in milliseconds",
    series: NAMES,
    groups,
  });
}
