// The part of the Ledger class that hosts one of the console's objects, since a project exports no class for them.
import { DurableObject } from "cloudflare:workers";
import type { ConsoleService, InstalledAdmin } from "../admin/extension.ts";
import { fail } from "../core/errors.ts";
import { createMeta, readMeta, readOrCreateMeta } from "../matchmaking/storage/meta.ts";
import { matchmakingPorts } from "./matchmaking-ports.ts";

export class ConsoleObject<Env> extends DurableObject<Env> implements ConsoleService {
  /** It stays true after a deploy with no `admin`, so that the console's tables are never opened as a Ledger's. */
  protected readonly isForConsole: boolean = false;
  readonly #held: ReturnType<InstalledAdmin["open"]> | undefined;

  constructor(ctx: DurableObjectState, env: Env, admin: InstalledAdmin | undefined) {
    super(ctx, env);
    if (ctx.id.name?.startsWith("/console") === false) return;
    const ports = matchmakingPorts(ctx.storage);
    // The name is stored, since an alarm may wake an object without giving it. A game's Ledger stores none.
    createMeta(ports.sql);
    const name = ctx.id.name
      ? readOrCreateMeta(ports.sql, "console", () => ctx.id.name!)
      : readMeta(ports.sql, "console");
    this.isForConsole = name !== undefined;
    if (name !== undefined) this.#held = admin?.open(name, ports);
  }

  console(method: string, args: unknown[]): Promise<unknown> {
    return this.#held?.console(method, args) ?? fail("busy", "This object runs a deploy that has no console.");
  }

  protected async consoleAlarm(): Promise<void> {
    await this.#held?.alarm();
  }
}
