// The Durable Object of one match. It turns the platform's events into calls on an Authority, and holds no game logic.
import { DurableObject } from "cloudflare:workers";
import { sha256 } from "../core/codec/sha256.ts";
import { EdgetickError, fail, messageOf } from "../core/errors.ts";
import { replayFromRows } from "../core/formats/replay-file.ts";
import { SEGMENT_PREFIX, segmentPrefixOf } from "../core/formats/rows.ts";
import { CLOSE_CODES, PING, PONG } from "../core/protocol/close-codes.ts";
import type { Pass } from "../core/protocol/messages.ts";
import { type Config, hostedGame } from "../http/config.ts";
import { Authority } from "../match/authority.ts";
import type { Attachment, ConnectionId, Entrant, Listing, MatchInit } from "../match/ports.ts";
import { newCode } from "../matchmaking/codes.ts";
import type { Admission, Admitted, MatchService, NewMatch } from "../matchmaking/match-service.ts";
import { type RpcResult, rpcResultOf } from "../matchmaking/rpc.ts";
import { entropy, hex } from "./entropy.ts";
import { GAME_KEY, MatchDriver, closeSocket } from "./match-driver.ts";

/** A match that failed, or that this deploy cannot open, looks again this often, so that it still cleans itself up. */
const LOOK_AGAIN_MS = 6 * 3_600_000;

function noSuchMatch(): EdgetickError {
  return new EdgetickError("not_found", "There is no match with that code. Check it, or the match may be over.");
}

export class MatchObject<Env = unknown> extends DurableObject<Env> implements MatchService {
  readonly #config: Config;
  #driver: MatchDriver | null = null;
  /** Why the stored match cannot be opened. Its data is left alone for a later deploy. */
  #failure: EdgetickError | null = null;
  #restored: Promise<void> | null = null;
  readonly #ids = new WeakMap<WebSocket, ConnectionId>();

  constructor(ctx: DurableObjectState, env: Env, config: Config) {
    super(ctx, env);
    this.#config = config;
    ctx.setWebSocketAutoResponse(new WebSocketRequestResponsePair(PING, PONG));
  }

  async admit({ entrants, create, by }: Admission): Promise<Admitted> {
    await this.#wake();
    const outcome = await rpcResultOf(async () => {
      // Nothing is awaited from here until the seats are taken, so racing joins cannot overfill the match.
      if (create) this.#create(create);
      const driver = this.#live();
      const mustHoldSeat = by === "return" || (by === "code" && driver.authority.init.queue !== null);
      const passes = driver.tell((authority, nowMs) => {
        const { ended } = authority.inside.room;
        const holdsSeat = ({ player }: Entrant): boolean => authority.holdsSeat(player);
        if (create && ended?.result.outcome === "error")
          fail("ended", "The game's rules threw an error. The server's log has it.");
        if (mustHoldSeat && !ended && !entrants.every(holdsSeat)) {
          fail("locked", "That match takes players only from its queue. You can watch it.");
        }
        return authority.admit(entrants, nowMs);
      });
      await driver.durable();
      return passes;
    });
    const isOther = create !== undefined && this.#driver?.authority.init.id !== create.id;
    return { ...outcome, listing: isOther ? null : (this.#driver?.authority.listing ?? null) };
  }

  watch(player: string): Promise<RpcResult<Omit<Pass, "code">>> {
    return this.#answer((authority, nowMs) => authority.watch(player, nowMs));
  }

  /** The successor is private, so that strangers cannot take the seats of those who have yet to ask. */
  rematch(player: string): Promise<RpcResult<{ create: NewMatch; entrant: Entrant }>> {
    return this.#answer((authority, nowMs) => {
      const { code, entrant, expected } = authority.rematch(player, newCode(entropy), nowMs);
      const { id, options, region } = authority.init;
      const nextId = hex(sha256(new TextEncoder().encode(id)).subarray(0, 16));
      return {
        entrant,
        create: { game: this.#live().game, id: nextId, code, options, region, public: false, queue: null, expected },
      };
    });
  }

  /** A stream, since a replay may pass the size that one answer can have. */
  async replay(player: string): Promise<RpcResult<ReadableStream>> {
    const access = await this.#answer((authority) => authority.checkReplayAccess(player));
    if (access.refusal) return access;
    const rows = await this.ctx.storage.list<Uint8Array>({ prefix: SEGMENT_PREFIX });
    return rpcResultOf(() => new Response(replayFromRows(rows)).body!);
  }

  override async fetch(_upgrade: Request): Promise<Response> {
    await this.#wake();
    const { 0: client, 1: server } = new WebSocketPair();
    const driver = this.#driver;
    if (driver) {
      const id = crypto.randomUUID();
      this.ctx.acceptWebSocket(server, [id]);
      driver.sockets.set(id, server);
      driver.notify((authority, nowMs) => authority.open(id, nowMs));
    } else {
      // A browser hides why an upgrade was refused, but shows why a socket was closed.
      server.accept();
      this.#turnAway(server);
    }
    return new Response(null, { status: 101, webSocket: client });
  }

  /** The commonest event by far, so an awake match makes no promise for it. */
  override webSocketMessage(socket: WebSocket, message: ArrayBuffer | string): void | Promise<void> {
    if (this.#driver && !this.#driver.stopped) return this.#receive(socket, message);
    return this.#wake().then(() => this.#receive(socket, message));
  }

  override async webSocketClose(socket: WebSocket): Promise<void> {
    await this.#wake();
    const id = this.#idOf(socket);
    this.#driver?.sockets.delete(id);
    this.#driver?.notify((authority, nowMs) => authority.closed(id, nowMs));
    closeSocket(socket, 1000, "");
  }

  override webSocketError(socket: WebSocket): Promise<void> {
    return this.webSocketClose(socket);
  }

  /** It never throws: the platform would run it again, with part of a tick already applied. */
  override async alarm(): Promise<void> {
    await this.#wake();
    const driver = this.#driver;
    driver?.notify((authority, nowMs) => authority.alarm(nowMs));
    if (this.#failure || (driver?.stopped && (await this.ctx.storage.get(GAME_KEY)) !== undefined)) {
      await this.ctx.storage.setAlarm(Date.now() + LOOK_AGAIN_MS);
    }
  }

  async #answer<Value>(event: (authority: Authority, nowMs: number) => Value): Promise<RpcResult<Value>> {
    await this.#wake();
    return rpcResultOf(async () => {
      const driver = this.#live();
      const value = driver.tell(event);
      await driver.durable();
      return value;
    });
  }

  #receive(socket: WebSocket, message: ArrayBuffer | string): void {
    if (!this.#driver) return this.#turnAway(socket);
    const data = typeof message === "string" ? message : new Uint8Array(message);
    const id = this.#idOf(socket);
    // A socket that the match has closed may still have messages on the way.
    if (this.#driver.sockets.has(id)) this.#driver.notify((authority, nowMs) => authority.receive(id, data, nowMs));
  }

  #live(): MatchDriver {
    if (this.#driver) return this.#driver;
    throw this.#failure ?? noSuchMatch();
  }

  #create({ game, ...init }: NewMatch): void {
    if (this.#driver?.authority.init.id === init.id) return;
    if (this.#driver || this.#failure) fail("code_taken", "Another match has that code. Try again.");
    const key = Array.from({ length: 8 }, entropy);
    const authority = Authority.create(
      hostedGame(this.#config, game).rules,
      this.#config.match,
      { ...init, key },
      Date.now(),
    );
    this.#driver = new MatchDriver(this.ctx, game, authority, "new");
  }

  #idOf(socket: WebSocket): ConnectionId {
    let id = this.#ids.get(socket);
    if (id === undefined) this.#ids.set(socket, (id = this.ctx.getTags(socket)[0]!));
    return id;
  }

  #turnAway(socket: WebSocket): void {
    const code = this.#failure ? CLOSE_CODES.cannot_open : CLOSE_CODES.not_found;
    closeSocket(socket, code, (this.#failure ?? noSuchMatch()).message);
  }

  /** Every entry starts here, since any of them may find the object with no memory. */
  #wake(): Promise<void> {
    if (this.#driver?.stopped) this.#driver = this.#restored = null;
    return (this.#restored ??= this.ctx.blockConcurrencyWhile(() => this.#restore()));
  }

  async #restore(): Promise<void> {
    const { storage } = this.ctx;
    const game = await storage.get<string>(GAME_KEY);
    if (game === undefined) return;
    const [lastKey] = (await storage.list({ prefix: SEGMENT_PREFIX, reverse: true, limit: 1 })).keys();
    const rows = await storage.list<Uint8Array>({ prefix: lastKey ? segmentPrefixOf(lastKey) : SEGMENT_PREFIX });
    const open = this.ctx.getWebSockets().filter((socket) => socket.readyState === WebSocket.OPEN);
    const sockets = new Map(open.map((socket) => [this.#idOf(socket), socket]));
    try {
      const { rules } = hostedGame(this.#config, game);
      const attached = open.map((socket): [ConnectionId, Attachment | null] => [
        this.#idOf(socket),
        socket.deserializeAttachment(),
      ]);
      const authority = Authority.restore(rules, this.#config.match, rows, Date.now(), attached);
      this.#driver = new MatchDriver(this.ctx, game, authority, sockets);
    } catch (error) {
      console.error(`${game}: a stored match cannot be opened, and is kept as it is.`, error);
      this.#failure = new EdgetickError("cannot_open", messageOf(error));
      for (const socket of open) this.#turnAway(socket);
    }
  }
}
