// The bytes that a client receives for each tick, beside Colyseus's and a deflated JSON diff's.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createDeflateRaw, constants } from "node:zlib";
import { ColyseusPeer, inSteps } from "./peers/colyseus-schema.ts";
import { sum, times, verdict } from "./support/measure.ts";
import { checkDecoded } from "./support/playback.ts";
import { plotBars } from "./support/plot.ts";
import { receivedSizes } from "./support/received.ts";
import type { Settings } from "./support/settings.ts";
import type { Workload } from "./workloads.ts";
import * as workloads from "./workloads.ts";

/** The opcode, server time and input number that Colyseus puts before a patch. */
const COLYSEUS_HEADER_BYTES = 9;
/** A TLS 1.3 record (22), TCP with timestamps (32) and IPv4 (20). */
const PACKET_BYTES = 22 + 32 + 20;
const TARGETS: Record<string, number> = { arena: 3.5, crowd: 20, scatter: 2.8, football: 8 };

function meanOnWire(payloads: readonly number[]): number {
  return sum(payloads.map((bytes) => bytes + (bytes < 126 ? 2 : 4) + PACKET_BYTES)) / payloads.length;
}

function colyseusPatches(steps: Workload): number[] {
  const peer = new ColyseusPeer(steps);
  const [server, reader] = [peer.server(), peer.reader()];
  reader.decode(server.first[0]!);
  return steps.frames.slice(1).map((frame, index) => {
    const patch = server.tick(index + 1)[0]!;
    reader.decode(patch);
    checkDecoded("Colyseus", frame, reader.all());
    return patch.length;
  });
}

/** The changed fields of each entity, as whole steps, through one deflate stream as permessage-deflate keeps it. */
async function deflatedJsonBytes({ frames }: Workload): Promise<number> {
  const deflate = createDeflateRaw();
  let bytes = 0;
  deflate.on("data", (chunk: Buffer) => (bytes += chunk.length));
  for (let tick = 1; tick < frames.length; tick++) {
    const changes = frames[tick]!.flatMap((values, index) => {
      const changed = Object.entries(values).filter(([name, value]) => value !== frames[tick - 1]![index]![name]);
      return changed.length > 0 ? [[index, Object.fromEntries(changed)]] : [];
    });
    deflate.write(JSON.stringify(Object.fromEntries(changes)));
    await new Promise<void>((resolve) => deflate.flush(constants.Z_SYNC_FLUSH, resolve));
    // The extension leaves off the four bytes that end every flush.
    bytes -= 4;
  }
  deflate.close();
  return bytes;
}

function shapes({ data }: Settings): Record<string, Workload> {
  const { arena, crowd, scatter, noisy, mixed, bounce, thinned } = workloads;
  const football = data && workloads.football(readFileSync(join(data, "football.csv"), "utf8"));
  return {
    arena: arena(),
    crowd: crowd(),
    scatter: scatter(),
    ...(football && { football }),
    noisy: noisy(),
    mixed: mixed(),
    bounce: bounce(),
    "arena, 2 players": arena(1, 2),
    "arena, 10 Hz": thinned(arena(), 3),
    ...(football && { "football, 5 Hz": thinned(football, 4) }),
  };
}

export async function run(settings: Settings): Promise<void> {
  const results = [];
  for (const [name, workload] of Object.entries(shapes(settings))) {
    const steps = inSteps(workload);
    const { sizes: messages, joiningBytes } = await receivedSizes(workload);
    const patches = colyseusPatches(steps);
    const ticks = patches.length;
    results.push({
      name,
      edgetick: sum(messages) / ticks,
      withJoining: (sum(messages) + joiningBytes) / ticks,
      colyseus: sum(patches) / ticks,
      json: (await deflatedJsonBytes(steps)) / ticks,
      edgetickOnWire: (meanOnWire(messages) * messages.length) / ticks,
      colyseusOnWire: meanOnWire(patches.map((bytes) => bytes + COLYSEUS_HEADER_BYTES)),
    });
  }
  console.table(
    results.map(({ name, edgetick, withJoining, colyseus, json }) => ({
      Workload: name,
      "edgetick (B)": edgetick.toFixed(1),
      "With joining (B)": withJoining.toFixed(1),
      "Colyseus (B)": colyseus.toFixed(1),
      "JSON diff, deflated (B)": json.toFixed(1),
      "Smaller than Colyseus": times(colyseus / edgetick),
      Target: name in TARGETS ? verdict(`${TARGETS[name]}×`, colyseus / edgetick >= TARGETS[name]!) : "",
    })),
  );
  console.log("With all headers:");
  console.table(
    results.map(({ name, edgetickOnWire, colyseusOnWire }) => ({
      Workload: name,
      "edgetick (B)": Math.round(edgetickOnWire),
      "Colyseus (B)": Math.round(colyseusOnWire),
      "Smaller than Colyseus": times(colyseusOnWire / edgetickOnWire),
    })),
  );
  if (!settings.data) {
    console.log(
      "The football rows were left out: give `--data DIR`, with football.csv in it. It is Last Row's sample data",
    );
    console.log("for Friends of Tracking, published at github.com/Friends-of-Tracking-Data-FoTD/Last-Row.");
  }
  plotBars(settings, "snapshot-size", {
    title: "Payload a client a tick, in bytes",
    series: ["edgetick", "Colyseus", "JSON diff, deflated"],
    groups: results
      .filter(({ name }) => name in TARGETS)
      .map(({ name, edgetick, colyseus, json }) => [name, [edgetick, colyseus, json]]),
  });
}
