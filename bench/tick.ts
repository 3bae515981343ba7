// The server's time for one tick with interest management, beside Colyseus's.
import { CAPABILITIES } from "../src/core/protocol/capabilities.ts";
import type { Notice } from "../src/core/protocol/messages.ts";
import { encodeMessage } from "../src/core/protocol/server-codec.ts";
import type { TickRecord } from "../src/core/simulation/state.ts";
import { newSimulation } from "../src/match/persistence/opening.ts";
import { Backlog } from "../src/match/replication/backlog.ts";
import { EventLog } from "../src/match/replication/event-log.ts";
import { SnapshotReplicator } from "../src/match/replication/snapshot-replicator.ts";
import { WholeStateBudget } from "../src/match/replication/whole-state-budget.ts";
import type { Seat } from "../src/match/room/seat.ts";
import { ColyseusPeer, inSteps } from "./peers/colyseus-schema.ts";
import { MATCH_INIT } from "./support/headless.ts";
import { Stopwatch, interleaved, times, verdict } from "./support/measure.ts";
import { type Viewers, checkDecoded, inView, playback } from "./support/playback.ts";
import { SnapshotReader } from "./support/reader.ts";
import { type Workload, crowd } from "./workloads.ts";

const VIEWERS: Viewers = { count: 64, cellSize: 256 };
const ROUNDS = 7;
const TICKS = 300;
const RUN_LENGTH = 10;

/** Capture, filter and encode, through the match's own classes. The first round is also decoded and checked. */
function edgetickRound(workload: Workload, viewers: Viewers, visitsAll: boolean): () => number {
  let checked = false;
  const rules = playback(workload, (tick) => tick - 1, viewers, visitsAll);
  const roster = Array.from({ length: viewers.count }, (_, seat) => ({
    seat,
    name: "",
    team: null,
    bot: false,
    connected: true,
  }));
  return () => {
    const simulation = newSimulation(rules, MATCH_INIT);
    const replicator = new SnapshotReplicator(simulation);
    const context = { nowMs: 0, wholeStates: new WholeStateBudget() };
    const backlogs = roster.map(({ seat }) => new Backlog({ number: seat } as Seat, new EventLog(), 0));
    const streams = backlogs.map((backlog) => replicator.openStream(backlog, CAPABILITIES));
    const readers = checked ? [] : roster.map(() => new SnapshotReader(rules));
    const tick = (record: TickRecord, notice?: Notice): Uint8Array[] => {
      simulation.advance(record);
      return streams.map((stream) => stream.nextBody({ notice }, context)!);
    };
    const deliver = (bodies: Uint8Array[]): void =>
      readers.forEach((reader, seat) => reader.decode(encodeMessage(rules.game.layout, {}, bodies[seat]!)));
    simulation.setUp();
    deliver(tick({ elapsed: 0, roster, start: true }, { welcome: { id: "", epoch: 0, options: {} } }));
    const stopwatch = new Stopwatch();
    for (let frame = 1; frame < workload.frames.length; frame++) deliver(stopwatch.time(() => tick({ elapsed: 1 })));
    readers.forEach(({ things }, seat) =>
      checkDecoded("edgetick", inView(workload.frames.at(-1)!, seat, viewers.cellSize), things),
    );
    checked = true;
    return stopwatch.microseconds(RUN_LENGTH);
  };
}

function colyseusRound(workload: Workload, viewers: Viewers): () => number {
  let checked = false;
  const steps = inSteps(workload);
  const peer = new ColyseusPeer(steps, viewers);
  return () => {
    const server = peer.server();
    const readers = Array.from({ length: checked ? 0 : viewers.count }, () => peer.reader());
    readers.forEach((reader, seat) => reader.decode(server.first[seat]!));
    const stopwatch = new Stopwatch();
    for (let frame = 1; frame < steps.frames.length; frame++) {
      const patches = stopwatch.time(() => server.tick(frame));
      readers.forEach((reader, seat) => reader.decode(patches[seat]!));
    }
    const cellSteps = viewers.cellSize / workload.fields.x![2];
    readers.forEach((reader, seat) =>
      checkDecoded("Colyseus", inView(steps.frames.at(-1)!, seat, cellSteps), reader.sorted()),
    );
    checked = true;
    return stopwatch.microseconds(RUN_LENGTH);
  };
}

export async function run(): Promise<void> {
  const shapes = [
    { name: "a tenth", walking: 0.1, visitsAll: false, target: 0.7 },
    { name: "a tenth, and the rules visit all", walking: 0.1, visitsAll: true, target: null },
    { name: "all", walking: 1, visitsAll: true, target: 0.45 },
  ];
  console.table(
    shapes.map(({ name, walking, visitsAll, target }) => {
      const workload = crowd(2, { ticks: TICKS + 1, walking });
      const { edgetick, colyseus } = interleaved(ROUNDS, {
        edgetick: edgetickRound(workload, VIEWERS, visitsAll),
        colyseus: colyseusRound(workload, VIEWERS),
      });
      return {
        "Entities moving": name,
        "edgetick (µs)": Math.round(edgetick),
        "Colyseus (µs)": Math.round(colyseus),
        Ratio: times(edgetick / colyseus),
        Target: target ? verdict(`at most ${target}×`, edgetick <= target * colyseus) : "",
      };
    }),
  );
}
