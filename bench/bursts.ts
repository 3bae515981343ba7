// The server's slowest tick when one player sends all that the limits allow: at once, and then without a pause.
import { type Rules, defineGame, defineRules, t } from "edgetick";
import { decodeMessage, encodeHello, encodePacket, type OutgoingPacket } from "../src/core/protocol/client-codec.ts";
import { checkWriter } from "../src/core/protocol/lockstep/check-writer.ts";
import { MAX_PENDING_COMMANDS, PROTOCOL_VERSION } from "../src/core/protocol/messages.ts";
import { Simulator } from "../src/testing/simulate.ts";
import { median, sum } from "./support/measure.ts";

const TICK_MS = 1000 / 30;
const ROUNDS = 3;
/** How long a connection's rate limit takes to refill. */
const REFILL_MS = 5000;
/** The most inputs, or hashes, that a packet may hold. */
const ITEMS = 1280;
const seats = { min: 1, max: 2 };

interface Flood {
  readonly name: string;
  readonly rules: Rules;
  /** The pause between packets once the burst is spent. By default, it is what the rate of messages allows. */
  readonly everyMs?: number;
  /** The parts of packet number `count`, from 1. */
  parts(count: number, tick: number): Partial<OutgoingPacket>;
  /** Whether the match acted on what was sent. */
  wasTaken(sender: Sender): boolean;
}

/** A match on virtual time, and one seat's socket with no client behind it. */
class Sender {
  readonly sim: Simulator;
  readonly refusals = new Set<string>();
  sent = 0;
  closed: string | null = null;
  answered = 0;
  repairs = 0;
  /** The serial of the newest packet that the server says it has read. A match in turns mode does not say. */
  reported: number | undefined;
  readonly #flood: Flood;
  readonly #unread: (Uint8Array | string)[] = [];
  readonly #socket = {
    send: (data: Uint8Array | string): void => void this.#unread.push(data),
    close: (_code: number, reason: string): void => void (this.closed = reason),
  };
  #receipt: number | null = null;

  constructor(flood: Flood) {
    this.#flood = flood;
    this.sim = new Simulator(flood.rules, {});
  }

  /** Takes a seat, and waits until the rate limit has recovered from the hello. */
  async join(): Promise<this> {
    const { object } = this.sim;
    const { name, version, fingerprint } = this.#flood.rules.game;
    const { token } = object.call((match) => match.admit([{ player: "loud", name: "Loud" }], 0)[0]!);
    await this.sim.run(200);
    object.open(this.#socket);
    const hello = { protocol: PROTOCOL_VERSION, game: name, version, fingerprint, token, stream: "a" };
    object.receive(this.#socket, encodeHello(hello));
    await this.idle(500);
    return this;
  }

  /** Sends that many packets and runs for a tick. Returns the CPU time in ms, without the sender's own work. */
  async tick(packetCount: number): Promise<number> {
    const packets = Array.from({ length: packetCount }, () => this.#nextPacket());
    const before = process.cpuUsage();
    for (const packet of packets) this.sim.object.receive(this.#socket, packet);
    await this.sim.run(TICK_MS);
    const { user, system } = process.cpuUsage(before);
    for (const data of this.#unread.splice(0)) this.#read(data as Uint8Array);
    return (user + system) / 1000;
  }

  async idle(ms: number): Promise<void> {
    for (let left = ms; left > 0; left -= TICK_MS) await this.tick(0);
  }

  /** Sends packets at one moment until the server closes the socket. Returns how many it took before that. */
  findBurst(): number {
    while (this.closed === null) this.sim.object.receive(this.#socket, this.#nextPacket());
    return this.sent - 1;
  }

  #nextPacket(): Uint8Array {
    const { tick } = this.sim;
    const blank = { tick, viewLag: 0, receipt: this.#receipt, inputs: [], commands: [], answered: 0 };
    const packet = { ...blank, serial: ++this.sent & 255, ...this.#flood.parts(this.sent, tick) };
    this.#receipt = null;
    return encodePacket(this.#flood.rules.game.layout, packet);
  }

  #read(bytes: Uint8Array): void {
    const { game } = this.#flood.rules;
    const { header, body } = decodeMessage(game.layout, bytes);
    const { welcome, answered = this.answered, refusals = [] } = header.notice ?? {};
    this.#receipt = header.receipt ?? this.#receipt;
    this.answered = answered;
    this.reported = header.report?.[0] ?? this.reported;
    for (const [, code] of refusals) this.refusals.add(code);
    if (game.mode === "lockstep" && !welcome && body?.flag()) this.repairs++;
  }
}

const worldOf = <World>({ sim }: Sender): World => sim.world as World;

function inputs(): Flood {
  const state = { seen: t.int(0, 1000) };
  const game = defineGame({
    name: "inputs",
    seats,
    state,
    input: { move: t.stick() },
    control: (world, { move }) => void (world.seen = Math.max(world.seen, Math.round(move.x * 1000))),
  });
  return {
    name: "1,280 inputs",
    rules: defineRules(game, {}),
    parts: (count, tick) => ({
      inputs: Array.from({ length: ITEMS }, (_, y) => ({ tick, values: [[count, y % 1000]], presses: 0, viewLag: 0 })),
    }),
    wasTaken: (sender) => worldOf<{ seen: number }>(sender).seen === sender.sent,
  };
}

function hashes(): Flood {
  const wrong = Array.from({ length: ITEMS }, (_, index) => index);
  return {
    name: "1,280 wrong hashes, in lockstep",
    rules: defineRules(defineGame({ name: "hashes", mode: "lockstep", seats, state: {} }), {}),
    parts: (_, lastTick) => ({ check: checkWriter({ lastTick, hashes: wrong, field: "" }) }),
    wasTaken: ({ repairs }) => repairs > 1,
  };
}

/** Each packet holds one command of just under 100 KiB. */
function longLists(name: string, length: number, bits: number): Flood {
  const item = bits === 1 ? t.bool() : t.int(0, 2 ** bits - 1);
  const commands = { put: { items: t.list(item, length) } };
  const game = defineGame({ name: "lists", seats, state: { items: t.int(0, 1e9) }, commands });
  const payload = [Array.from({ length }, (_, index) => index % 2 ** bits)];
  return {
    name: `A command with ${length.toLocaleString("en")} ${name}`,
    rules: defineRules(game, { commands: { put: (world, { items }) => void (world.items += items.length) } }),
    parts: (number) => ({ commands: [{ number, index: 0, payload }] }),
    // The others wait for the seat's budget, or are refused because too many are waiting.
    wasTaken: (sender) => worldOf<{ items: number }>(sender).items >= length && sender.answered > 0,
  };
}

function invalidCommands(): Flood {
  const game = defineGame({ name: "invalid", mode: "turns", seats, state: {}, commands: { pick: { n: t.int(0, 4) } } });
  return {
    name: "1,024 invalid commands, in turns mode",
    rules: defineRules(game, { commands: { pick() {} } }),
    // Refusals get one write a second, and no more commands than this may wait for it.
    everyMs: 1000,
    parts(count) {
      const answered = (count - 1) * MAX_PENDING_COMMANDS;
      const numbers = Array.from({ length: MAX_PENDING_COMMANDS }, (_, at) => answered + at + 1);
      return { answered, commands: numbers.map((number) => ({ number, index: 0, payload: [7] })) };
    },
    wasTaken: ({ answered, sent, refusals }) => answered === sent * MAX_PENDING_COMMANDS && refusals.has("bad_command"),
  };
}

/** Each tick's CPU time in ms: in the second that starts with the burst, and in the five after it. */
async function measure(flood: Flood, burst: number): Promise<{ first: number[]; later: number[] }> {
  const sender = await new Sender(flood).join();
  const everyMs = flood.everyMs ?? REFILL_MS / burst;
  const ticksMs: number[] = [];
  // A millisecond late, so that rounding cannot take the sender over its rate.
  for (let ms = -1; ms < 1000 + REFILL_MS; ms += TICK_MS)
    ticksMs.push(await sender.tick(burst + Math.trunc(ms / everyMs) - sender.sent));
  await sender.idle(1500);
  if (sender.closed !== null) throw new Error(`${flood.name}: the socket closed. ${sender.closed}`);
  const wasRead = flood.rules.game.mode === "turns" || sender.reported === (sender.sent & 255);
  if (!wasRead || !flood.wasTaken(sender)) throw new Error(`${flood.name}: the match did not take the flood in.`);
  return { first: ticksMs.slice(0, 30), later: ticksMs.slice(30) };
}

export async function run(): Promise<void> {
  const lists = [longLists("12-bit numbers", 68_000, 12), longLists("flags", 790_000, 1)];
  const rows = [];
  for (const flood of [inputs(), hashes(), ...lists, invalidCommands()]) {
    // Finding the burst also warms up the compiler.
    const burst = (await new Sender(flood).join()).findBurst();
    const rounds: Awaited<ReturnType<typeof measure>>[] = [];
    while (rounds.length < ROUNDS) rounds.push(await measure(flood, burst));
    rows.push({
      "Each packet holds": flood.name,
      "Packets in the burst": burst,
      "Slowest tick (ms)": median(rounds.map(({ first }) => Math.max(...first))).toFixed(0),
      "Later: slowest (ms)": median(rounds.map(({ later }) => Math.max(...later))).toFixed(0),
      "Later: mean (ms)": median(rounds.map(({ later }) => sum(later) / later.length)).toFixed(1),
    });
  }
  console.table(rows);
}
