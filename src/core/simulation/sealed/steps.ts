// Advances sealed rounds within a tick: commits, reveals, departures and deadlines.
import type { Packed } from "../../codec/field-type.ts";
import type { RecordedCommand, TickRecord } from "../state.ts";
import { NO_SEAT } from "../stepper.ts";
import { type Envelope, type Round, awaitsCommit, hasSent } from "./round.ts";

/** Takes a commit or a reveal. It returns the rounds as they then are, or the reason for refusing. */
export function submit(
  rounds: readonly Round[],
  command: number,
  seat: number,
  envelope: Packed,
): readonly Round[] | string {
  const [number, text, payload] = envelope as Envelope;
  const round = rounds.find((open) => open.round === number && open.command === command);
  if (!round) return "That round is over.";
  let changed: Round;
  if (payload === null) {
    if (!awaitsCommit(round, seat)) return "That round is not waiting for this seat.";
    changed = { ...round, commits: [...round.commits, [seat, text]] };
  } else {
    if (!round.revealing) return "Nothing may be revealed until every hash is in.";
    if (!hasSent(round.commits, seat) || hasSent(round.reveals, seat)) return "This seat has nothing to reveal.";
    changed = { ...round, reveals: [...round.reveals, [seat, text, payload]] };
  }
  return rounds.map((open) => (open === round ? changed : open));
}

/** Takes a seat that was given up out of every round, so that its next player inherits no move and no fault. */
export function withdraw(rounds: readonly Round[], seat: number): readonly Round[] {
  if (!rounds.some(({ seats }) => seats.includes(seat))) return rounds;
  return rounds.map((round) => ({
    ...round,
    seats: round.seats.filter((other) => other !== seat),
    commits: round.commits.filter(([other]) => other !== seat),
    reveals: round.reveals.filter(([other]) => other !== seat),
  }));
}

/** Ends each step whose seats have all answered, or whose deadline has passed. */
export function progress(rounds: readonly Round[], clock: number): { open: readonly Round[]; finished: Round[] } {
  const open: Round[] = [];
  const finished: Round[] = [];
  const waitsFor = (seats: readonly number[], sent: Round["commits"] | Round["reveals"]): boolean =>
    seats.some((seat) => !hasSent(sent, seat));
  for (let round of rounds) {
    if (!round.revealing && (clock >= round.due || !waitsFor(round.seats, round.commits))) {
      round = { ...round, revealing: true, due: clock + round.span };
    }
    const committed = round.commits.map(([seat]) => seat);
    const done = round.revealing && (clock >= round.due || !waitsFor(committed, round.reveals));
    (done ? finished : open).push(round);
  }
  const unchanged = finished.length === 0 && open.every((round, index) => round === rounds[index]);
  return { open: unchanged ? rounds : open, finished };
}

/** Records that a finished round's rule was undone: a command from no seat, which an older reader refuses. */
export function refusalOf({ round, command }: Round): RecordedCommand {
  return [NO_SEAT, command, [round, "", null]];
}

export function isRefusedIn({ commands = [] }: TickRecord, { round }: Round): boolean {
  return commands.some(([seat, , envelope]) => seat === NO_SEAT && (envelope as Envelope)[0] === round);
}
