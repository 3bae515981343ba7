// The game "walk" on Colyseus, in a process of its own. Its argument is the port.
import { type Client, Room, Server } from "@colyseus/core";
import { type SchemaType, schema, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { PLAYERS, SPEED, TICK_RATE, WORLD } from "../live/constants.ts";

/** Positions count sixteenths, and a stick counts thousandths, as edgetick's do. */
const STEPS = 16;
const Player = schema({ x: t.uint16(), y: t.uint16(), aim: t.int16() }, "Player");
const State = schema({ players: t.map(Player) }, "State");
const Input = schema({ x: t.int16(), y: t.int16(), aim: t.int16() }, "Input");

export interface ColyseusInput {
  x: number;
  y: number;
  aim: number;
}

function stepped(position: number, stick: number): number {
  return Math.max(0, Math.min(WORLD * STEPS, Math.round(position + (stick * SPEED * STEPS) / 1000 / TICK_RATE)));
}

function steer(player: SchemaType<typeof Player>, { x, y, aim }: ColyseusInput): void {
  player.x = stepped(player.x, x);
  player.y = stepped(player.y, y);
  player.aim = aim;
}

abstract class Walk extends Room<{ state: SchemaType<typeof State>; input: SchemaType<typeof Input> }> {
  override maxClients = PLAYERS;
  override state = new State();

  abstract step(player: SchemaType<typeof Player>, sessionId: string): void;

  override onCreate(): void {
    // The patch follows its step, which saves a second timer and gives exactly one patch a tick.
    this.setFixedTimestep(() => {
      this.state.players.forEach((player, sessionId) => this.step(player, sessionId));
      this.broadcastPatch();
    }, TICK_RATE);
    this.patchRate = null;
  }

  override onJoin({ sessionId }: Client): void {
    this.state.players.set(sessionId, new Player({ x: (WORLD * STEPS) / 2, y: (WORLD * STEPS) / 2, aim: 0 }));
  }

  override onLeave({ sessionId }: Client): void {
    this.state.players.delete(sessionId);
  }
}

/** The documented input loop, which its prediction needs: one input from each client for each step. */
class Predicted extends Walk {
  override inputs = this.defineInput(Input);

  step(player: SchemaType<typeof Player>, sessionId: string): void {
    for (const input of this.inputs.get(sessionId)) steer(player, input);
  }
}

/** The cheapest that it can be: a binary message only when the input changes. It cannot reconcile a prediction. */
class Unpredicted extends Walk {
  readonly #held = new Map<string, ColyseusInput>();

  override onCreate(): void {
    super.onCreate();
    this.onMessage<[number, number, number]>(0, ({ sessionId }, [x, y, aim]) =>
      this.#held.set(sessionId, { x, y, aim }),
    );
  }

  step(player: SchemaType<typeof Player>, sessionId: string): void {
    const input = this.#held.get(sessionId);
    if (input) steer(player, input);
  }
}

const server = new Server({ transport: new WebSocketTransport(), greet: false, gracefullyShutdown: false });
server.define("predicted", Predicted);
server.define("unpredicted", Unpredicted);
await server.listen(Number(process.argv[2]), "127.0.0.1");
