import { checkChoice } from "../../src/core/schema/check-choice.ts";
import { type RoomAction, indexOfName } from "../../src/core/schema/layout.ts";
import { STRICT, packAt } from "../../src/core/schema/pack.ts";
import type { Frame } from "../../src/core/world/frame.ts";
import { createWorldReader } from "../../src/core/world/readonly-world.ts";
import type { Services } from "../connection/ports.ts";
import type { MatchSource } from "../session/match-source.ts";
import type { ListenOptions, Match, Unsubscribe } from "./match.ts";

/**
 * Builds the public `Match`, with or without a Web Worker. It checks the author's names and payloads.
 * Every member is an own, enumerable property and none uses `this`, so a match can be destructured
 * or put behind a proxy.
 */
export function createMatchFacade(source: MatchSource, services: Services): Match {
  const { game, room, timeline, listeners } = source;
  const { tables, events, commands, presses } = game.layout;
  const read = createWorldReader(tables);
  const edge = { kind: "edge" };
  let confirmedFrame: Frame | undefined;
  let confirmedWorld: unknown;

  const add = (topic: string, listener: (...args: never[]) => void, options?: ListenOptions): Unsubscribe => {
    checkChoice(options, "when", ["drawn"]);
    // Held events are delivered after the caller's code has finished, so that every listener it adds gets them.
    source.wake();
    return listeners.add(topic, listener, options);
  };
  const listen = (topic: string) => (listener: () => void) => add(topic, listener);
  const send = async (index: number, name: string, given: unknown): Promise<void> =>
    source.command(index, packAt(commands[index]!.type, given, STRICT, name, "bad_command"));
  // The layout's last command is the built-in one that carries room actions. A missing value must not become seat 0.
  const act = (action: RoomAction, value: number | boolean): Promise<void> =>
    send(commands.length - 1, action, { action, value: value == null ? value : Number(value) });
  const commandIndex = (name: string): number => indexOfName(commands.slice(0, -1), name, "commands");

  const match: { readonly [Name in keyof Match]: unknown } = {
    code: room.code,
    seat: room.seat,
    get status() {
      return source.status;
    },
    get error() {
      return source.error;
    },
    get result() {
      return room.result;
    },
    get roster() {
      return room.roster;
    },
    get options() {
      return room.options;
    },
    get locked() {
      return room.locked;
    },
    get isHost() {
      return room.isHost;
    },
    get confirmed() {
      const { frame } = timeline.newest;
      if (confirmedFrame !== frame) confirmedWorld = read(frame);
      confirmedFrame = frame;
      return confirmedWorld;
    },
    get tick() {
      return timeline.newest.tick;
    },
    get topology() {
      return source.topology ?? edge;
    },
    get time() {
      return source.time;
    },
    get stats() {
      return source.stats;
    },
    view: () => source.view(),
    setInput: (changes: unknown) => source.setInput(changes),
    press: (name: string) => source.press(indexOfName(presses, name, "presses")),
    command: async (name: string, payload: unknown = {}) => send(commandIndex(name), name, payload),
    on: (name: string, listener: () => void, options?: ListenOptions) =>
      add(`event ${indexOfName(events, name, "events")}`, listener, options),
    onReveal: (name: string, listener: () => void) => add(`reveal ${commandIndex(name)}`, listener),
    onStatus: listen("status"),
    onRoster: listen("roster"),
    onTopology: listen("topology"),
    onSnapshot: listen("snapshot"),
    onRemove: (listener: (removal: unknown) => void, options?: ListenOptions) =>
      add("remove", (removal) => listener(removal), options),
    onDesync: listen("desync"),
    setReady: (ready: boolean) => act("ready", ready),
    setTeam: async (team: string) => act("team", indexOfName(game.teams, team, "teams")),
    start: () => act("start", 0),
    setLocked: (locked: boolean) => act("lock", locked),
    kick: (seat: number) => act("kick", seat),
    rematch: () => services.rematch(),
    replay: () => services.replay(),
    leave: () => source.quit(true),
    disconnect: () => source.quit(false),
  };
  return match as Match;
}
