// This folder is how a match lives in a Durable Object. It imports no platform module, so the simulator runs it too.
import type { Rules } from "../../core/game/rules.ts";
import { Anchor } from "../../match/anchor/anchor.ts";
import type { AuthoritySettings } from "../../match/authority.ts";
import type { ConnectionId, MatchInit, MatchSettings } from "../../match/ports.ts";
import { MatchRunner } from "../../runtime/match-runner.ts";
import type { RunnerPorts } from "../../runtime/ports.ts";
import { AlarmLease } from "./alarm-lease.ts";
import { Alarm } from "./alarm.ts";
import { type HibernatableSocket, HibernatableSockets } from "./hibernatable-sockets.ts";

export interface DurableMatchSettings extends MatchSettings {
  /** Makes every tick its own alarm: the same match at about ten times the price. */
  readonly alarmPerTick: boolean;
}

/** What a Durable Object offers: the real one, or the simulator's. */
export interface ObjectPlatform extends Pick<RunnerPorts, "clock" | "storage" | "services"> {
  /** Null deletes the alarm. */
  setAlarm(atMs: number | null): void;
}

/** A match from the moment that its object wakes until it leaves memory: a runner, its lease and its sockets. */
export class DurableMatch {
  readonly runner: MatchRunner;
  readonly #lease: AlarmLease;
  readonly #sockets: HibernatableSockets;

  /** `from` is a new match's `init`, or the rows of a stored match's last segment. It throws as MatchRunner does. */
  constructor(
    rules: Rules,
    settings: DurableMatchSettings,
    platform: ObjectPlatform,
    from: { init: MatchInit } | { rows: ReadonlyMap<string, Uint8Array>; sockets: readonly HibernatableSocket[] },
  ) {
    const { clock, storage, services } = platform;
    this.#lease = new AlarmLease(new Alarm((atMs) => platform.setAlarm(atMs)), settings.alarmPerTick);
    this.#sockets = new HibernatableSockets("sockets" in from ? from.sockets : []);
    const ports = { clock, storage, services, scheduler: this.#lease, sockets: this.#sockets };
    const anchored: AuthoritySettings = { ...settings, createAnchor: (context, stored) => new Anchor(context, stored) };
    this.runner =
      "init" in from
        ? MatchRunner.create(rules, anchored, from.init, ports)
        : MatchRunner.restore(rules, anchored, from.rows, ports, this.#sockets.asSurvivors);
  }

  open(socket: HibernatableSocket): void {
    this.#sockets.add(socket);
    this.runner.open(socket.id);
  }

  receive(id: ConnectionId, data: Uint8Array | string): void {
    // A socket that the match has closed may still have messages on the way.
    if (this.#sockets.has(id)) this.runner.receive(id, data);
  }

  closed(id: ConnectionId): void {
    this.#sockets.remove(id);
    this.runner.closed(id);
  }

  alarm(): void {
    this.#lease.alarmFired();
    this.runner.wake();
  }
}
