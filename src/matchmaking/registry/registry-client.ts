// How a match, and the queue's route, call the registry. No failure here stops play or a join.
import type { MatchUpdate, RecordOutcomes } from "../../match/registry/entries.ts";
import type { Registry } from "../../runtime/ports.ts";
import type { MatchmakingPorts } from "../ports.ts";
import type { RpcError } from "../rpc.ts";
import type { Remote } from "../services.ts";
import { forEachAtOnce, inTime } from "./calls.ts";
import { type PlayerIndexService, matchShardOf, playerShardOf } from "./services.ts";

export type RegistryPorts = Pick<MatchmakingPorts, "clock" | "services" | "log">;

/** Why a player may not enter, null if they may, or undefined if their index gave no answer in time. */
export type Verdict = RpcError | null | undefined;

export class RegistryClient implements Registry {
  readonly #game: string;
  readonly #ports: RegistryPorts;

  constructor(game: string, ports: RegistryPorts) {
    this.#game = game;
    this.#ports = ports;
  }

  /** Checks for a ban and records the match, in one call. */
  enter(player: string, code: string, name?: string): Promise<Verdict> {
    return this.#ask(
      player,
      async (index) => (await index.enterMatch(player, { ...this.#refOf(code), name })).refusal ?? null,
    );
  }

  /** Checks for a ban, and records nothing. */
  check(player: string): Promise<Verdict> {
    return this.#ask(player, async (index) => {
      const ban = await index.banOf(player);
      return ban && { code: "banned", message: ban.reason };
    });
  }

  list(update: MatchUpdate, onSettled: (hasArrived: boolean) => void): void {
    const { services, log } = this.#ports;
    const call = services.matchIndexAt(matchShardOf(update.code));
    call((index) => index.updateMatch(this.#game, update)).then(
      () => onSettled(true),
      (error: unknown) => {
        log.warn(
          `${this.#game}: match ${update.code} could not reach the index of matches, and will try again.`,
          error,
        );
        onSettled(false);
      },
    );
  }

  record(code: string, players: readonly string[], onSettled: (outcomes: RecordOutcomes) => void): void {
    const recordOne = (player: string): Promise<string | null | undefined> =>
      this.#ask(player, async (index) => (await index.recordMatch(player, this.#refOf(code)))?.reason ?? null);
    void Promise.all(players.map(recordOne)).then(onSettled);
  }

  release(code: string, players: readonly string[]): void {
    void forEachAtOnce(players, (player) =>
      this.#ask(player, (index) => index.releaseMatch(player, this.#refOf(code))),
    );
  }

  #refOf(code: string): { game: string; code: string } {
    return { game: this.#game, code };
  }

  async #ask<Answer>(
    player: string,
    call: (index: Remote<PlayerIndexService>) => Promise<Answer>,
  ): Promise<Answer | undefined> {
    const { clock, services, log } = this.#ports;
    try {
      return await inTime(clock, services.playerIndexAt(playerShardOf(player))(call));
    } catch (error) {
      log.warn(`${this.#game}: the index of players gave no answer, so a ban may take effect late.`, error);
      return undefined;
    }
  }
}
