// One bot in one match: it plays, and measures what it is sent.
import type { Match, Status } from "../../../client/api/match.ts";
import { EdgetickError } from "../../core/errors.ts";
import type { Game } from "../../core/game/game.ts";
import type { Rules } from "../../core/game/rules.ts";
import type { BotPolicy } from "./bot-policy.ts";
import type { Tally } from "./tally.ts";

/**
 * A command is answered after the match's next write, so a few are always pending.
 * More would only pile up in a stall.
 */
const MAX_UNANSWERED_COMMANDS = 8;

export interface Run {
  readonly rules: Rules;
  readonly game: Game;
  readonly policy: BotPolicy;
  readonly tally: Tally;
  /** Decisions a second. */
  readonly rate: number;
  /** Aborts when the time is up. */
  readonly signal: AbortSignal;
}

/** A match whose names are known only at run time. */
interface Controls {
  setInput(input: object): void;
  press(name: string): void;
  command(name: string, payload: unknown): Promise<void>;
}

function measureGaps(match: Match, tally: Tally): void {
  let last: { atMs: number; snapshots: number } | undefined;
  match.onSnapshot(() => {
    const now = { atMs: performance.now(), snapshots: match.stats.snapshots };
    // Count each snapshot once: a lockstep client updates several times for one message.
    if (now.snapshots === last?.snapshots) return;
    if (last) tally.gaps.add(now.atMs - last.atMs);
    last = match.status === "waiting" ? undefined : now;
  });
}

/** Makes the bot's decisions at its rate, and returns the function that stops them. */
function keepDeciding(match: Match, { game, policy, tally, rate }: Run): () => void {
  const controls = match as unknown as Controls;
  const isSealed = (name: string): boolean => game.layout.commands.some((each) => each.name === name && each.kit);
  let unanswered = 0;

  async function send(name: string, payload: unknown): Promise<void> {
    unanswered++;
    try {
      await controls.command(name, payload);
      tally.commands.accepted++;
    } catch (error) {
      // Any other rejection is the end of the match or of the run. A sealed command out of its round is never sent.
      if (error instanceof EdgetickError && error.code === "refused" && !isSealed(name)) tally.commands.refused++;
    }
    unanswered--;
  }

  function decide(): void {
    timer = setTimeout(decide, 1000 / rate);
    if (match.status !== "playing") return;
    const { input, presses, commands } = policy.decide(match);
    controls.setInput(input);
    for (const name of presses) controls.press(name);
    for (const [name, payload] of commands) if (unanswered < MAX_UNANSWERED_COMMANDS) void send(name, payload);
  }

  // Start after a random delay, so that the bots do not all send at once.
  let timer = setTimeout(decide, (Math.random() * 1000) / rate);
  return () => clearTimeout(timer);
}

/** Plays until the match is over for this seat or the time is up, and then leaves. */
export async function playSeat(match: Match, run: Run): Promise<void> {
  const { game, tally, signal } = run;
  const joinedAtMs = performance.now();
  if (game.mode !== "turns") measureGaps(match, tally);
  const stopDeciding = keepDeciding(match, run);
  let finish!: () => void;
  const finished = new Promise<void>((resolve) => (finish = resolve));
  const notice = (status: Status): void => {
    if (status === "reconnecting") tally.reconnects++;
    if (status === "ended" || status === "closed" || signal.aborted) finish();
  };

  tally.playing++;
  signal.addEventListener("abort", finish);
  match.onStatus(notice);
  notice(match.status);
  await finished;
  signal.removeEventListener("abort", finish);
  tally.playing--;

  stopDeciding();
  tally.playerMs += performance.now() - joinedAtMs;
  if (match.error) tally.lost.add(match.error);
  match.leave();
}
