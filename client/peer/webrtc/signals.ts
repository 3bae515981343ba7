// The signals of one WebRTC link, as JSON: each end's session description, and then its ICE candidates.

/** Within what the anchor passes on. A signal is ASCII, so its characters are its bytes. */
export const MAX_SIGNAL_BYTES = 8000;
/** A browser describes one data section in about 500 bytes. */
const MAX_DESCRIPTION_BYTES = 4000;
/** An IPv6 relay candidate, with its related address, takes about 220 bytes. */
const MAX_CANDIDATE_BYTES = 400;
const CANDIDATE_TYPES = ["host", "srflx", "relay"];
/**
 * A browser sends checks to each candidate's address, so their number is bounded. Each type has its own share, so that
 * a machine with many interfaces still has room for its relays, which come last.
 */
const MAX_CANDIDATES_OF_A_TYPE = 16;

const CANDIDATE = /^candidate:\S+ \d+ \w+ \d+ [\w.:-]+ \d+ typ (\w+)( |$)/;
const PRINTABLE = /^[ -~]*$/;

export interface Signal {
  /** The offer or the answer. The first signal has it, and no other. */
  readonly sdp?: string | undefined;
  readonly candidates: readonly string[];
}

/** Counts one end's candidates against their bounds. */
export class CandidateBudget {
  readonly #counts = new Map(CANDIDATE_TYPES.map((type) => [type, 0]));

  /** Counts the candidate and returns null, or returns why it is not allowed. */
  take(candidate: unknown): string | null {
    const isText = typeof candidate === "string" && candidate.length <= MAX_CANDIDATE_BYTES;
    const type = (isText && PRINTABLE.test(candidate) && CANDIDATE.exec(candidate)?.[1]) || "";
    const count = this.#counts.get(type);
    if (count === undefined) return "a malformed candidate";
    if (count >= MAX_CANDIDATES_OF_A_TYPE) return `over ${MAX_CANDIDATES_OF_A_TYPE} ${type} candidates`;
    this.#counts.set(type, count + 1);
    return null;
  }
}

/** As few signals as hold all of this. */
export function encodeSignals({ sdp, candidates }: Signal): string[] {
  const signals: { sdp?: string | undefined; candidates: string[] }[] = [{ sdp, candidates: [] }];
  for (const candidate of candidates) {
    const last = signals.at(-1)!;
    const hasRoom = JSON.stringify([last, candidate]).length <= MAX_SIGNAL_BYTES;
    if (hasRoom) last.candidates.push(candidate);
    else signals.push({ candidates: [candidate] });
  }
  return signals.map((signal) => JSON.stringify(signal));
}

function problemOfDescription(sdp: unknown): string | null {
  if (typeof sdp !== "string" || sdp.length > MAX_DESCRIPTION_BYTES) return "a malformed or oversized description";
  // With no other line break allowed, a browser cannot find a line that these checks did not see.
  const lines = sdp.trimEnd().split("\r\n");
  if (lines[0] !== "v=0" || !lines.every((line) => /^[a-z]=[ -~]*$/.test(line))) return "a malformed description";
  const sections = lines.filter((line) => line.startsWith("m="));
  if (sections.length !== 1 || !/^m=application \d+ UDP\/DTLS\/SCTP /.test(sections[0]!))
    return "a description that is not of one data section";
  return lines.some((line) => /^a=\s*candidate/i.test(line)) ? "a description with candidates in it" : null;
}

/** Reads the other end's signals, which are untrusted. Each must bring something new, so their number is bounded too. */
export class SignalReader {
  readonly #budget = new CandidateBudget();
  #hasDescription = false;

  read(text: string): Signal | { readonly problem: string } {
    if (text.length > MAX_SIGNAL_BYTES) return { problem: `a signal of over ${MAX_SIGNAL_BYTES} bytes` };
    let signal: Signal;
    try {
      signal = { ...JSON.parse(text) } as Signal;
    } catch {
      return { problem: "a signal that is not JSON" };
    }
    const problem = this.#take(signal);
    return problem ? { problem } : { sdp: signal.sdp, candidates: signal.candidates };
  }

  #take({ sdp, candidates }: Signal): string | null {
    if (!Array.isArray(candidates)) return "a signal with no list of candidates";
    if (this.#hasDescription && sdp !== undefined) return "a second description";
    if (this.#hasDescription && candidates.length === 0) return "an empty signal";
    let problem = this.#hasDescription ? null : problemOfDescription(sdp);
    this.#hasDescription = true;
    for (const candidate of candidates) problem ??= this.#budget.take(candidate);
    return problem;
  }
}
