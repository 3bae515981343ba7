// The Durable Object of one match. It turns the platform's events into calls on a DurableMatch, and holds no game logic.
import { DurableObject } from "cloudflare:workers";
import type { InstalledAdmin, MatchObserver } from "../admin/extension.ts";
import { EdgetickError, fail, messageOf } from "../core/errors.ts";
import type { ReplayVersion } from "../core/formats/replay-writer.ts";
import { CLOSE_CODES, PING, PONG } from "../core/protocol/close-codes.ts";
import type { Pass } from "../core/protocol/messages.ts";
import { type Config, hostedGame } from "../http/config.ts";
import type { Forgotten, HttpMatchService, Trace } from "../http/ports.ts";
import { MATCH_CLOCK } from "../http/real-clock.ts";
import type { Inspection } from "../match/inspection.ts";
import type { ConnectionId, Entrant } from "../match/ports.ts";
import type { MatchSummary, PlayerStatus } from "../match/registry/entries.ts";
import { refuseEdition } from "../match/room/edition.ts";
import { MatchCalls, type MatchRequest } from "../matchmaking/match-calls.ts";
import type { Admission, Admitted, NewMatch } from "../matchmaking/match-service.ts";
import { type RpcResult, rpcResultOf } from "../matchmaking/rpc.ts";
import { BackendGate, type GatePorts } from "../runtime/backend-gate.ts";
import { EventHook } from "../runtime/event-hook.ts";
import type { Storage } from "../runtime/ports.ts";
import { entropy } from "./entropy.ts";
import { DurableMatch, type ObjectPlatform } from "./lifecycle/durable-match.ts";
import { eraseFromMatch } from "./match-erasure.ts";
import { closeSocket, hibernatable, lastSegmentRowsOf, platformOf, storedGameOf } from "./match-platform.ts";
import { registryOf } from "./matchmaking-ports.ts";
import { ReplayRows } from "./replay-rows.ts";
import { streamReplay } from "./replay-stream.ts";
import { restartFor } from "./restart.ts";

/** A match that failed, or that this deploy cannot open, wakes this often, so that it still deletes itself in the end. */
const RETRY_OPEN_MS = 6 * 3_600_000;

/** An unreadable match's data is left alone for a later deploy. */
type Contents =
  | { readonly is: "empty" }
  | { readonly is: "unreadable"; readonly error: EdgetickError }
  | {
      readonly is: "live";
      readonly game: string;
      readonly match: DurableMatch;
      readonly storage: Storage;
      readonly observer?: MatchObserver;
    };

function noSuchMatch(): EdgetickError {
  return new EdgetickError("not_found", "There is no match with that code. Check it, or the match may be over.");
}

export class MatchObject<Env = unknown> extends DurableObject<Env> implements HttpMatchService {
  readonly #config: Config;
  readonly #admin: InstalledAdmin | undefined;
  readonly #eventHook: EventHook | undefined;
  readonly #ids = new WeakMap<WebSocket, ConnectionId>();
  readonly #replayRows = new ReplayRows(this.ctx.storage);
  readonly #calls = new MatchCalls({
    wake: () => this.#wake(),
    held: () => {
      const contents = this.#contents;
      return contents.is === "live" ? { game: contents.game, authority: contents.match.runner.authority } : undefined;
    },
    checkMayCreate: (game, edition) => this.#checkMayCreate(game, edition),
    create: (game, init) => this.#start(game, { init }),
    gate: (game) => this.#gate(game),
    registry: registryOf,
    when: async (condition) => this.#match?.runner.when(condition),
    restartFor: (edition) => restartFor(this.ctx, edition),
    request: (event) => this.#request(event),
    entropy,
  });
  #contents: Contents = { is: "empty" };
  #restored: Promise<void> | null = null;
  /** Erasures take turns, since each restarts the match. */
  #erasing: Promise<unknown> = Promise.resolve();

  constructor(ctx: DurableObjectState, env: Env, config: Config, admin?: InstalledAdmin) {
    super(ctx, env);
    this.#admin = admin;
    const { onEvent } = config;
    const ports = { now: () => Date.now(), log: (line: string, cause: unknown = "") => console.error(line, cause) };
    this.#eventHook = onEvent && new EventHook((event) => onEvent(event, { env }), ports);
    this.#config = config;
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
  }

  admit(admission: Admission): Promise<Admitted> {
    return this.#calls.admit(admission);
  }

  watch(player: string, edition?: string): Promise<RpcResult<Omit<Pass, "code">>> {
    return this.#calls.watch(player, edition);
  }

  rematch(player: string, orWatch?: boolean): Promise<RpcResult<{ create: NewMatch; entrant: Entrant | null }>> {
    return this.#calls.rematch(player, orWatch);
  }

  inspect(maxValues?: number): Promise<RpcResult<Inspection>> {
    return this.#calls.inspect(maxValues);
  }

  kick(player: string, reason: string): Promise<RpcResult<void>> {
    return this.#calls.kick(player, reason);
  }

  evict(player: string, reason: string): Promise<RpcResult<void>> {
    return this.#calls.evict(player, reason);
  }

  statusOf(player: string): Promise<RpcResult<PlayerStatus>> {
    return this.#calls.statusOf(player);
  }

  summary(): Promise<RpcResult<MatchSummary>> {
    return this.#calls.summary();
  }

  end(reason: string): Promise<RpcResult<void>> {
    return this.#calls.end(reason);
  }

  signal(id: string, name: string, payload: unknown): Promise<RpcResult<void>> {
    return this.#calls.signal(id, name, payload);
  }

  /** A Worker from before format 2 names no version, and its pages read only version 1. */
  async replay(player: string, version: ReplayVersion = 1): Promise<RpcResult<ReadableStream>> {
    const access = await this.#calls.answer((authority) => authority.checkReplayAccess(player));
    return access.refusal ? access : rpcResultOf(() => streamReplay(this.ctx, this.#replayRows, version));
  }

  /** The replay as it is stored now, whether or not the match has ended. */
  async replayForOperator(): Promise<RpcResult<ReadableStream>> {
    const access = await this.#calls.answer((authority) => authority.checkHasReplay());
    return access.refusal ? access : rpcResultOf(() => streamReplay(this.ctx, this.#replayRows, 2));
  }

  forget(player: string, trace: Trace): Promise<RpcResult<Forgotten>> {
    const answer = this.#erasing.then(() => rpcResultOf(() => this.#forget(player, trace)));
    this.#erasing = answer.catch(() => {});
    return answer;
  }

  override async fetch(_upgrade: Request): Promise<Response> {
    await this.#wake();
    const { 0: client, 1: server } = new WebSocketPair();
    if (this.#match) {
      const id = crypto.randomUUID();
      this.ctx.acceptWebSocket(server, [id]);
      this.#match.open(hibernatable(this.ctx, server, id));
    } else {
      // A browser hides why an upgrade was refused, but shows why a socket was closed.
      server.accept();
      this.#turnAway(server);
    }
    return new Response(null, { status: 101, webSocket: client });
  }

  /** This is by far the commonest event, so a match that is awake handles it without a promise. */
  override webSocketMessage(socket: WebSocket, message: ArrayBuffer | string): void | Promise<void> {
    if (this.#match?.runner.isStopped === false) return this.#receive(socket, message);
    return this.#wake().then(() => this.#receive(socket, message));
  }

  override async webSocketClose(socket: WebSocket): Promise<void> {
    await this.#wake(socket);
    this.#match?.closed(this.#idOf(socket));
    closeSocket(socket, 1000, "");
  }

  override webSocketError(socket: WebSocket): Promise<void> {
    return this.webSocketClose(socket);
  }

  /** It never throws: the platform would run it again, with part of a tick already applied. */
  override async alarm(): Promise<void> {
    await this.#wake();
    const match = this.#match;
    this.#observer?.alarmFired();
    match?.alarm();
    const hasFailed = match?.runner.isStopped && (await storedGameOf(this.ctx)) !== undefined;
    if (hasFailed || this.#contents.is === "unreadable") await this.ctx.storage.setAlarm(Date.now() + RETRY_OPEN_MS);
  }

  get #match(): DurableMatch | undefined {
    return this.#contents.is === "live" ? this.#contents.match : undefined;
  }

  get #observer(): MatchObserver | undefined {
    return this.#contents.is === "live" ? this.#contents.observer : undefined;
  }

  get #whyNotLive(): EdgetickError {
    return this.#contents.is === "unreadable" ? this.#contents.error : noSuchMatch();
  }

  async #request<Value>(event: MatchRequest<Value>): Promise<Value> {
    if (!this.#match) throw this.#whyNotLive;
    const { runner } = this.#match;
    const value = runner.request(event);
    await runner.whenDurable();
    return value;
  }

  async #forget(player: string, { matchId, names: known }: Trace): Promise<Forgotten> {
    await this.#wake();
    if (this.#contents.is !== "live") throw this.#whyNotLive;
    const { game, match, storage } = this.#contents;
    const { runner } = match;
    // Waking may show that the match is due to delete itself. Or another match may have its code by now.
    runner.wake();
    if (runner.isStopped || (matchId ?? runner.authority.init.id) !== runner.authority.init.id) throw noSuchMatch();
    const { rules } = hostedGame(this.#config, game);
    const names = await eraseFromMatch(this.ctx, this.#replayRows, { rules, runner, storage }, player, known);
    await this.#wake();
    return this.#request((authority, nowMs) => {
      authority.wake(nowMs);
      const update = { ...authority.summary, revision: Math.floor(nowMs) + 1 };
      return {
        names,
        update,
        listing: authority.refreshListing(),
        successor: authority.inside.room.lifecycle.successor,
      };
    });
  }

  #receive(socket: WebSocket, message: ArrayBuffer | string): void {
    if (!this.#match) return this.#turnAway(socket);
    this.#observer?.received();
    this.#match.receive(this.#idOf(socket), typeof message === "string" ? message : new Uint8Array(message));
  }

  #checkMayCreate(game: string, edition: string | undefined): void {
    if (this.#contents.is !== "empty") fail("code_taken", "Another match has that code. Try again.");
    const own = hostedGame(this.#config, game).edition;
    if (edition !== undefined && edition !== own) refuseEdition(own, edition);
  }

  #gate(game: string): BackendGate {
    const ports: GatePorts = {
      env: this.env,
      clock: MATCH_CLOCK,
      log: (line) => console.error(line),
      hookFailed: (event, name) => {
        this.#admin?.hookFailed(event, name);
        this.#eventHook?.emit(event);
      },
    };
    return new BackendGate(hostedGame(this.#config, game).rules, this.#config.backends.get(game)?.hooks, ports);
  }

  #start(game: string, from: ConstructorParameters<typeof DurableMatch>[3]): void {
    const label = (): string => `${game}: match ${match.runner.authority.init.code}`;
    const platform = platformOf(this.ctx, game, "init" in from, label, this.#gate(game), this.#replayRows);
    const hooked = this.#withEventHook(platform);
    const observer = this.#admin?.observe(game, hooked, () => match.runner.authority);
    const match: DurableMatch = new DurableMatch(
      hostedGame(this.#config, game).rules,
      this.#config.match,
      observer?.platform ?? hooked,
      from,
    );
    this.#contents = { is: "live", game, match, storage: platform.storage, observer };
  }

  #withEventHook(platform: ObjectPlatform): ObjectPlatform {
    const hook = this.#eventHook;
    if (!hook) return platform;
    return { ...platform, services: { ...platform.services, emit: (event) => hook.emit(event) } };
  }

  #idOf(socket: WebSocket): ConnectionId {
    let id = this.#ids.get(socket);
    if (id === undefined) this.#ids.set(socket, (id = this.ctx.getTags(socket)[0]!));
    return id;
  }

  #turnAway(socket: WebSocket): void {
    const code = this.#contents.is === "unreadable" ? CLOSE_CODES.cannot_open : CLOSE_CODES.not_found;
    closeSocket(socket, code, this.#whyNotLive.message);
  }

  /** Every entry starts here, since any of them may find the object with no memory. */
  #wake(closing?: WebSocket): Promise<void> {
    if (this.#match?.runner.isStopped) [this.#contents, this.#restored] = [{ is: "empty" }, null];
    return (this.#restored ??= this.ctx.blockConcurrencyWhile(() => this.#restore(closing)));
  }

  /** A socket whose close woke the object counts as open until then. Otherwise its loss would look like a crash. */
  async #restore(closing?: WebSocket): Promise<void> {
    const game = await storedGameOf(this.ctx);
    if (game === undefined) return;
    const rows = lastSegmentRowsOf(this.ctx);
    const open = this.ctx
      .getWebSockets()
      .filter((socket) => socket !== closing && socket.readyState === WebSocket.OPEN);
    if (closing) open.push(closing);
    try {
      this.#start(game, { rows, sockets: open.map((socket) => hibernatable(this.ctx, socket, this.#idOf(socket))) });
    } catch (error) {
      console.error(`${game}: a stored match cannot be opened, and is kept as it is.`, error);
      this.#contents = { is: "unreadable", error: new EdgetickError("cannot_open", messageOf(error)) };
      for (const socket of open) this.#turnAway(socket);
    }
  }
}
