import * as fc from "fast-check";
import { afterEach, describe, expect, test, vi } from "vitest";
import { SignalBatcher } from "../../client/peer/webrtc/signal-batcher.ts";
import { MAX_SIGNAL_BYTES, SignalReader } from "../../client/peer/webrtc/signals.ts";

const DATA_SECTION = "m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\n";
const SDP = `v=0\r\no=- 1 2 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\n${DATA_SECTION}a=setup:actpass\r\na=mid:0\r\n`;
const candidate = (type = "host", port = 5000, rest = "") =>
  `candidate:1 1 udp 21 192.0.2.2 ${port} typ ${type}${rest}`;
const many = (count, type?, rest?) => Array.from({ length: count }, (_, index) => candidate(type, 5000 + index, rest));
const first = (sdp: unknown = SDP, candidates: unknown = []) => JSON.stringify({ sdp, candidates });
const later = (candidates) => JSON.stringify({ candidates });

function readAll(texts) {
  const reader = new SignalReader();
  return texts.map((text) => reader.read(text));
}

describe("reading signals", () => {
  test("candidates in Chromium's, Firefox's and Safari's spellings pass", () => {
    const candidates = [
      "candidate:4253754604 1 udp 2113937151 6b76bbb6-d7be-42e9-8e24-0bdbb5556f00.local 36892 typ host generation 0 ufrag Q+/0",
      "candidate:1 1 UDP 1686052863 2001:db8::1 50000 typ srflx raddr 0.0.0.0 rport 0",
      "candidate:2 1 udp 41885439 192.0.2.1 52242 typ relay",
    ];
    expect(readAll([first(), later(candidates)])).toEqual([{ sdp: SDP, candidates: [] }, { candidates }]);
  });

  test.each([
    ["over 8000 bytes", [" ".repeat(8001)]],
    ["not JSON", ["{"]],
    ["no list of candidates", ["null"]],
    ["no list of candidates", [first(SDP, "candidate")]],
    ["malformed or oversized description", [later([candidate()])]],
    ["malformed or oversized description", [first(`${SDP}a=${"x".repeat(4000)}`)]],
    ["a second description", [first(), first()]],
    ["an empty signal", [first(), later([])]],
    ["not of one data section", [first(`${SDP}m=audio 9 UDP/TLS/RTP/SAVPF 111\r\n`)]],
    ["not of one data section", [first(SDP + DATA_SECTION)]],
    ["not of one data section", [first(SDP.replace("application", "video"))]],
    ["not of one data section", [first(SDP.replace(DATA_SECTION, ""))]],
    ["a malformed description", [first(`${SDP}a=x\nm=video 9 UDP/TLS/RTP/SAVPF 96\r\n`)]],
    ["with candidates in it", [first(`${SDP}a=${candidate()}\r\n`)]],
    ["a malformed candidate", [first(SDP, [`${candidate()} \r\na=${candidate()}`])]],
    ["a malformed candidate", [first(SDP, [candidate("other")])]],
    ["a malformed candidate", [first(SDP, [[candidate()]])]],
    ["a malformed candidate", [first(SDP, [candidate("host", 1, " x".repeat(200))])]],
    ["over 16 host candidates", [first(SDP, many(10)), later(many(7))]],
  ])("refused: %s (case %#)", (problem, texts) => {
    expect(readAll(texts).at(-1)).toEqual({ problem: expect.stringContaining(problem) });
  });

  test("a damaged signal is refused, or is still one data section with candidates of one line", async () => {
    const whole = first(SDP, many(2));
    const piece = fc.oneof(fc.string(), fc.constantFrom("\\r\\nm=audio 9\\r\\n", "\\n", '","', "\\u0000", "é"));
    const damaged = fc
      .tuple(fc.nat(whole.length), fc.nat(8), piece)
      .map(([at, cut, text]) => whole.slice(0, at) + text + whole.slice(at + cut));
    const outcomes = new Set();
    await fc.assert(
      fc.property(fc.oneof(damaged, fc.json()), (text) => {
        const [{ problem, sdp, candidates }] = readAll([text]);
        outcomes.add(problem ? "refused" : "read");
        if (problem) return;
        expect(sdp.match(/^m=\w*/gm)).toEqual(["m=application"]);
        for (const one of candidates) expect(one).toMatch(/^candidate:[ -~]+$/);
      }),
      { seed: 1, numRuns: 3000 },
    );
    expect(outcomes.size).toBe(2);
  });
});

describe("batching signals", () => {
  afterEach(() => vi.useRealTimers());

  function describedBatcher() {
    vi.useFakeTimers();
    const sent = [];
    const batcher = new SignalBatcher((text) => sent.push(text));
    batcher.describe(SDP);
    return { batcher, sent };
  }

  test("gathering that ends quickly costs one signal, sent at once", () => {
    const { batcher, sent } = describedBatcher();
    for (const one of [...many(3), candidate("host", 9, " tcptype active"), ""]) batcher.add(one);
    batcher.flush();
    expect(readAll(sent)).toEqual([{ sdp: SDP, candidates: many(3) }]);
    batcher.flush();
    expect([sent.length, vi.getTimerCount()]).toEqual([1, 0]);
  });

  test("slow relays do not hold up the description, and twelve of them over a second cost three more signals", () => {
    const { batcher, sent } = describedBatcher();
    vi.advanceTimersByTime(100);
    expect(sent).toHaveLength(1);
    for (const one of many(12, "relay")) {
      batcher.add(one);
      vi.advanceTimersByTime(80);
    }
    vi.runAllTimers();
    expect(sent).toHaveLength(4);
    expect(readAll(sent).flatMap(({ candidates }) => candidates)).toEqual(many(12, "relay"));
  });

  test("a machine with very many interfaces stays within every bound, and still offers its relays", () => {
    const { batcher, sent } = describedBatcher();
    const padding = " x".repeat(170);
    for (const one of ["host", "srflx", "relay"].flatMap((type) => many(40, type, padding))) batcher.add(one);
    batcher.flush();
    for (const text of sent) expect(text.length).toBeLessThanOrEqual(MAX_SIGNAL_BYTES);
    const candidates = readAll(sent).flatMap((signal) => signal.candidates);
    expect(candidates).toEqual(["host", "srflx", "relay"].flatMap((type) => many(16, type, padding)));
  });
});
