// How the console plugs into a server. A server imports only these types, so one with no `admin` bundles none of the console.
import type { ObjectPlatform } from "../cloudflare/lifecycle/durable-match.ts";
import type { ExtraRoutes } from "../http/app.ts";
import type { Config } from "../http/config.ts";
import type { Operations } from "../http/operations/operations.ts";
import type { Admin } from "../http/options.ts";
import type { HttpPorts } from "../http/ports.ts";
import type { Authority } from "../match/authority.ts";
import type { MatchErrorEvent } from "../match/events/match-event.ts";
import type { MatchmakingPorts } from "../matchmaking/ports.ts";
import type { Caller } from "../matchmaking/services.ts";

/** One of the console's objects. The method's name crosses versions during a deploy. */
export interface ConsoleService {
  console(method: string, args: unknown[]): Promise<unknown>;
}

export interface AdminPorts extends HttpPorts {
  readonly consoleAt: (name: string) => Caller<ConsoleService>;
}

export interface MatchObserver {
  /** The match's ports, which now also count what it uses and pass on its events. */
  readonly platform: ObjectPlatform;
  received(): void;
  alarmFired(): void;
}

export interface InstalledAdmin extends ExtraRoutes {
  observe(game: string, platform: ObjectPlatform, authority: () => Authority): MatchObserver;
  /** A backend's hook has failed, perhaps for a match that was never made. `name` is its player's. */
  hookFailed(event: MatchErrorEvent, name: string): void;
  /** Gives what the object of this name holds. */
  open(name: string, ports: MatchmakingPorts): ConsoleService & { alarm(): Promise<void> };
  /** Erases a player from the console's logs. */
  forget(player: string, names: readonly string[]): Promise<void>;
}

export interface AdminExtension extends Admin {
  install(config: Config, ports: AdminPorts, operations: Operations): InstalledAdmin;
}
