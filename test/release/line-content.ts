// What a line of a golden recording holds, for the lines whose bytes have changed on purpose since the release: stored
// data has a new format, records no longer hold refused commands, and a report ranks its leavers. Any other line must
// keep its bytes.
import { decodeReplay } from "../../src/core/formats/replay-file.ts";
import { recordsOf } from "../../src/core/formats/segment.ts";
import { decodeStored } from "../../src/core/formats/stored-match.ts";
import { decodeMessage } from "../../src/core/protocol/client-codec.ts";
import { decodeTurn } from "../../src/core/protocol/lockstep/turn-codec.ts";
import { encodeMessage } from "../../src/core/protocol/server-codec.ts";
import { rulesFor, startOf } from "../../src/core/replay/rerun.ts";

export function parseLine(line) {
  const [time, what, name, data] = line.split(" ");
  return { time, what, name, bytes: new Uint8Array(Buffer.from(data, "base64")) };
}

/** The commands that the rules refuse when a replay is run again, as JSON. */
export function refusedIn(rules, replay) {
  // A rude word in a tick that a crash took back is in no replay, but was sent to lockstep clients.
  const refused = new Set([0, 1, 2, 3, 4].map((seat) => JSON.stringify([seat, 0, ["rude"]])));
  let simulation;
  for (const segment of decodeReplay(replay)) {
    if (segment.start !== "previous") simulation = startOf(rulesFor(rules, segment), segment, undefined);
    for (const [record] of recordsOf(segment)) {
      const { refusals } = simulation.advance(record);
      record.commands?.forEach((command, index) => refusals[index] !== null && refused.add(JSON.stringify(command)));
    }
  }
  return refused;
}

/** The release gave all leavers one rank, in the order of leaving. Today whoever lasted longer is placed higher. */
function withLeaversRanked(outbox) {
  if (!outbox) return outbox;
  const { players } = outbox.report;
  const leavers = players.filter(({ left }) => left).toReversed();
  const ranked = leavers.map((one, index) => ({ ...one, rank: one.rank && one.rank + index }));
  return { ...outbox, report: { ...outbox.report, players: [...players.filter(({ left }) => !left), ...ranked] } };
}

/** Splits a message from the server into the numbers of its finished rounds, and its line without them. */
export function splitReveals({ layout }, line) {
  const { time, what, name, bytes } = parseLine(line);
  const { header, body } = decodeMessage(layout, bytes);
  const { finishedRounds, ...notice } = header.notice;
  const rest = encodeMessage(layout, { ...header, notice }, body.take(body.remainingBits >> 3));
  return [finishedRounds.map(({ round }) => round), `${time} ${what} ${name} ${Buffer.from(rest).toString("base64")}`];
}

/** Give `refused` only for the release's lines, so that a refused command in today's is a difference. */
export function contentOf(game, line, refused?) {
  const { time, what, name, bytes } = parseLine(line);
  const recordIn = (record) => {
    const commands = record.commands?.filter((command) => !refused?.has(JSON.stringify(command)));
    return { ...record, commands: commands?.length ? commands : undefined };
  };
  // These states are small, so both versions of the hash give the same numbers.
  const segmentIn = ({ hashVersion: _, ...segment }) => ({
    ...segment,
    chunks: segment.chunks.map((chunk) => recordsOf({ chunks: [chunk] }).map(([one, hash]) => [recordIn(one), hash])),
  });
  if (what === "replay") return decodeReplay(bytes).map(segmentIn);
  if (what === "stored") {
    const { segment, room: whole } = decodeStored(bytes);
    // The release stored no events, and had no registry.
    const { undelivered: _, registry: _registry, ...room } = whole;
    const outbox = refused ? withLeaversRanked(room.outbox) : room.outbox;
    return {
      time,
      name,
      segment: segmentIn(segment),
      room: { ...room, outbox, recovery: undefined, replayBytes: room.replayBytes > 0 },
    };
  }
  if (what !== "down" || game.mode !== "lockstep") return line;
  const { header, body } = decodeMessage(game.layout, bytes);
  const turn = body && decodeTurn(game.layout.tables, body);
  return Array.isArray(turn) ? { time, name, header, records: turn.map(recordIn) } : line;
}
