// The Durable Object that hosts a Ledger. RPC reaches only the methods of an object's class, so each is listed here.
import type { InstalledAdmin } from "../admin/extension.ts";
import type { Config } from "../http/config.ts";
import type { MatchReport } from "../match/ports.ts";
import type { HistoryPage, Page, Standing } from "../matchmaking/answers.ts";
import { Ledger } from "../matchmaking/ledger/ledger.ts";
import type { HistorySeasons, LedgerService, PlayedMatch } from "../matchmaking/services.ts";
import { ConsoleObject } from "./console-object.ts";
import { matchmakingPorts } from "./matchmaking-ports.ts";

export class LedgerObject<Env = unknown> extends ConsoleObject<Env> implements LedgerService {
  /** One of the console's objects has none, and gets none of these calls. */
  readonly #ledger!: Ledger;

  constructor(ctx: DurableObjectState, env: Env, { onResult }: Config, admin?: InstalledAdmin) {
    super(ctx, env, admin);
    if (this.isForConsole) return;
    this.#ledger = new Ledger(
      onResult && ((report) => onResult(report, { env: this.env })),
      matchmakingPorts(ctx.storage),
    );
  }

  signingKey(): string {
    return this.#ledger.signingKey();
  }

  skillOf(player: string, season?: string): number {
    return this.#ledger.skillOf(player, season);
  }

  record(report: MatchReport, createdAtMs?: number): Promise<void> {
    return this.#ledger.record(report, createdAtMs);
  }

  leaderboard(offset: number, limit: number, season?: string): Page<Standing> {
    return this.#ledger.leaderboard(offset, limit, season);
  }

  history(player: string, before: number, limit: number, seasons?: HistorySeasons): HistoryPage {
    return this.#ledger.history(player, before, limit, seasons);
  }

  beginForgetting(player: string): void {
    this.#ledger.beginForgetting(player);
  }

  matchesPlayedBy(player: string, limit: number): PlayedMatch[] {
    return this.#ledger.matchesPlayedBy(player, limit);
  }

  eraseResults(player: string, seqs: readonly number[]): void {
    this.#ledger.eraseResults(player, seqs);
  }

  finishForgetting(player: string): void {
    this.#ledger.finishForgetting(player);
  }

  override alarm(): Promise<void> {
    return this.isForConsole ? this.consoleAlarm() : this.#ledger.alarm();
  }
}
