import { fail } from "../../src/core/errors.ts";
import type { Game } from "../../src/core/game/game.ts";
import type { Rules } from "../../src/core/game/rules.ts";
import type { Pass } from "../../src/core/protocol/messages.ts";
import { type RoomAction, indexOfName } from "../../src/core/schema/layout.ts";
import { STRICT, packAt } from "../../src/core/schema/pack.ts";
import type { Frame } from "../../src/core/world/frame.ts";
import { readWorld } from "../../src/core/world/live-world.ts";
import type { Environment, Services } from "../connection/ports.ts";
import { sessions } from "../session/internals.ts";
import { Session } from "../session/session.ts";
import type { Match } from "./match.ts";

export function gameOf(definition: Game | Rules): Game {
  const game = (definition as Rules | undefined)?.game ?? (definition as Game | undefined);
  return game?.layout ? game : fail("bad_definition", "Expected the result of defineGame or defineRules.");
}

function faceOf(session: Session, services: Services): Match {
  const { game, listeners, uplink, environment, netcode } = session;
  const { tables, events, commands } = game.layout;
  const { timeline } = netcode.replica;
  let confirmed: { frame?: Frame; world?: unknown } = {};

  const listen =
    (topic: string) =>
    (listener: (...args: never[]) => void): (() => void) => {
      // Held events are delivered on the next turn, so that every listener added in this one gets them.
      session.wakeAt(environment.now());
      return listeners.add(topic, listener);
    };
  const send = async (index: number, given: unknown): Promise<void> =>
    session.command(index, packAt(commands[index]!.type, given, STRICT, commands[index]!.name, "bad_command"));
  const act = (action: RoomAction, value: number | boolean = 0): Promise<void> =>
    send(commands.length - 1, { action, value: Number(value) });
  const commandIndex = (name: string): number => indexOfName(commands.slice(0, -1), name, "commands");

  const face: { readonly [Name in keyof Match]: unknown } = {
    code: session.pass.code,
    seat: session.seat,
    get status() {
      return session.status;
    },
    get error() {
      return session.error;
    },
    get result() {
      return session.result;
    },
    get roster() {
      return session.roster;
    },
    get options() {
      return session.options;
    },
    get locked() {
      return session.locked;
    },
    get confirmed() {
      const { frame } = timeline.newest;
      if (confirmed.frame !== frame) confirmed = { frame, world: readWorld(tables, frame) };
      return confirmed.world;
    },
    get tick() {
      return timeline.newest.tick;
    },
    get time() {
      const { seconds, tick, atMs } = session.clock;
      if (game.mode !== "turns")
        return session.phase === "waiting" ? 0 : seconds + (timeline.newest.tick - tick) / game.tickRate;
      return seconds + (session.phase === "playing" ? (environment.now() - atMs) / 1000 : 0);
    },
    get stats() {
      return {
        ...session.counts,
        rttMs: netcode.rttMs,
        interpolationDelayMs: netcode.playout.delayMs,
        starved: netcode.starved,
      };
    },
    view: () => {
      session.poll();
      return readWorld(tables, netcode.draw(environment.now()), netcode.predictor.keyOf);
    },
    setInput: (changes: unknown) => uplink.setInput(changes),
    press: (name: string) =>
      uplink.press(name, session.status === "playing" ? netcode.tickOnScreen(environment.now()) : null),
    command: async (name: string, payload: unknown = {}) => send(commandIndex(name), payload),
    on: (name: string, listener: () => void) => listen(`event ${indexOfName(events, name, "events")}`)(listener),
    onReveal: (name: string, listener: () => void) => listen(`reveal ${commandIndex(name)}`)(listener),
    onStatus: listen("status"),
    onRoster: listen("roster"),
    onSnapshot: listen("snapshot"),
    onRemove: listen("remove"),
    onDesync: listen("desync"),
    setReady: (ready: boolean) => act("ready", ready),
    setTeam: async (team: string) => act("team", indexOfName(game.teams, team, "teams")),
    start: () => act("start"),
    setLocked: (locked: boolean) => act("lock", locked),
    kick: (seat: number) => act("kick", seat),
    rematch: () => services.rematch(),
    replay: () => services.replay(),
    leave: () => session.quit(true),
    disconnect: () => session.quit(false),
  };
  sessions.set(face, session);
  return face as Match;
}

/** Connects to a match with a pass, and resolves at its first snapshot. */
export function openMatch(
  definition: Game | Rules,
  pass: Pass,
  environment: Environment,
  services: Services,
): Promise<Match> {
  return new Promise((resolve, reject) => {
    const session = new Session(gameOf(definition), "game" in definition ? definition : undefined, pass, environment);
    const stop = session.listeners.add("status", () => {
      stop();
      if (session.status === "closed") reject(session.error);
      else resolve(faceOf(session, services));
    });
    session.poll();
  });
}
