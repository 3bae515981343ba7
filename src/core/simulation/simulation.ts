import { hashText } from "../codec/hash.ts";
import { fail } from "../errors.ts";
import type { RosterEntry } from "../game/context.ts";
import type { Hook } from "../game/game.ts";
import type { OldMatch, Rules } from "../game/rules.ts";
import { Stream, withConveniences } from "../math/random.ts";
import { fitted } from "../schema/fit.ts";
import { type Plain, unpack } from "../schema/pack.ts";
import { ID, OWNER_CELL, type TickFrame } from "../world/frame.ts";
import { deepFreeze } from "../world/readonly-world.ts";
import type { EntityTable } from "../world/table.ts";
import type { ChangeTest } from "../world/tracking/entity-tracker.ts";
import { isScalar } from "../world/tracking/scalar.ts";
import { TrackedWorld } from "../world/tracking/tracked-world.ts";
import { subjectOf } from "./audience.ts";
import { BackendContext, refuseProfile } from "./backend-context.ts";
import { EngineKeeper } from "./engine-keeper.ts";
import { History } from "./history.ts";
import { MAX_REASON_LENGTH } from "./ranks.ts";
import { type Draft, type RuleActions, ruleActions } from "./rule-context.ts";
import { refuseAsync, toRuleError } from "./rule-errors.ts";
import { type Round, outcomeOf } from "./sealed/round.ts";
import { isRefusedIn, progress, submit, withdraw } from "./sealed/steps.ts";
import {
  type Constants,
  type RecordedCommand,
  type RecordedInput,
  type State,
  type TickRecord,
  VIEW_STEPS,
  clockRate,
  entryOf,
} from "./state.ts";
import { type Emitted, NO_SEAT, Stepper } from "./stepper.ts";
import { type TickOutcome, emptyOutcome } from "./tick-outcome.ts";
import { TimerQueue } from "./timer-queue.ts";

/**
 * Runs a command's rule, or a finished round's. If it returns a reason, that rule is undone. Only the server has one.
 * `runRule` returns false if the rule itself refused.
 */
export type CommandGuard = (cause: RecordedCommand | Round, runRule: () => boolean) => string | null;

/** A runaway loop should end its match before it fills memory. */
const MAX_EVENTS_A_TICK = 10_000;
/** After a throw, the engine's last good state is made again from its last save. This bounds that work. */
const MAX_UNSAVED_TICKS = 128;

/** Holds a world, which only `advance` moves on by a tick. The server, lockstep clients and replays all run this. */
export class Simulation {
  state: State;
  readonly rules: Rules;
  readonly constants: Constants;
  readonly options: unknown;
  readonly live: TrackedWorld;
  readonly history: History;
  /** Null in a game with no engine. */
  readonly engine: EngineKeeper | null;
  readonly #stepper: Stepper;
  readonly #generator: Stream;
  readonly #random: unknown;
  readonly #actions: RuleActions;
  readonly #backend: BackendContext;
  /** Whether the options hold no object, so that rules cannot change them. */
  readonly #areOptionsFlat: boolean;
  #draft: Draft;
  #timers = new TimerQueue([]);
  #record: TickRecord = { elapsed: 0 };
  #outcome = emptyOutcome();
  /** The seat whose command is running. */
  #sender: number | null = null;
  readonly #commitForRules = (): void => this.#commit(NO_SEAT);

  constructor(rules: Rules, constants: Constants, state: State, history?: readonly TickFrame[]) {
    const { game } = rules;
    this.rules = rules;
    this.constants = constants;
    this.state = this.#draft = state;
    this.options = deepFreeze(unpack(game.layout.options, constants.options));
    this.history = new History(rules);
    this.#generator = new Stream(constants.key);
    this.live = new TrackedWorld(game.layout.tables, rules.secret, (table) => {
      const id = this.#draft.nextId++;
      const { cause } = this.#stepper;
      if (cause.seat !== NO_SEAT && game.layout.tables[table]!.predict) this.#outcome.births.push({ table, id, cause });
      return id;
    });
    this.engine = game.definition.engine
      ? new EngineKeeper(game.definition.engine, this.options, this.live.slots)
      : null;
    this.#stepper = new Stepper(game, this.live, {
      salt: hashText(constants.id),
      emit: (event) => this.#emit(event),
      returned: refuseAsync,
      engine: () => this.engine?.use(),
      rewind: (seat) => {
        if (!(seat >= 0)) fail("bad_value", "ctx.rewind needs a seat, as in ctx.rewind(ctx.seat).");
        const { rewound } = this.#outcome;
        const back = this.#record.rewinds?.find(([whose]) => whose === seat)?.[1] ?? 0;
        if (!rewound.has(seat)) rewound.set(seat, this.history.asSeenBy(seat, this.#draft.tick - back / VIEW_STEPS));
        return rewound.get(seat);
      },
    });
    Object.defineProperty(this.#stepper.facts, "profile", { get: refuseProfile });
    this.#random = withConveniences(() => this.#generator.fraction());
    this.#actions = ruleActions(
      rules,
      () => this.#draft,
      () => this.#timers,
    );
    this.#backend = new BackendContext(rules, {
      draft: () => this.#draft,
      record: () => this.#record,
      requests: () => this.#outcome,
      engine: () => this.engine?.use(),
      hook: () => [this.#stepper.running, this.#sender],
    });
    this.#areOptionsFlat = game.layout.options.children.every(isScalar);
    this.load(state, history);
  }

  load(state: State, history: readonly TickFrame[] = [{ tick: state.tick, frame: state.frame }]): void {
    this.state = state;
    this.history.frames = history.slice();
    this.live.load(state);
    this.engine?.load(state.engine);
  }

  /** What the last tick produced. */
  get outcome(): TickOutcome {
    return this.#outcome;
  }

  /** Runs `setup`, within the first tick. `givenSecret` is from the backend's `create`. */
  setUp(givenSecret?: Plain): TickOutcome {
    return this.#transact(this.state.tick, { elapsed: 0 }, () => {
      if (givenSecret) Object.assign(this.live.secret, fitted(this.rules.secret.type, givenSecret));
      this.#run("setup", this.rules.hooks.setup);
    });
  }

  /**
   * Runs `migrate` within the current tick, with the clock `idle` units ahead.
   * The clock is then put back for the next record.
   */
  migrate(old: OldMatch, idle: number): TickOutcome {
    const { tick, clock } = this.state;
    return this.#transact(tick, { elapsed: idle }, () => {
      this.#run("migrate", this.rules.hooks.migrate, [old]);
      this.#draft.clock = clock;
    });
  }

  /** Moves the world on by one tick. If a rule throws, the state stays as it was and the error is `"rule_error"`. */
  advance(record: TickRecord, guard?: CommandGuard): TickOutcome {
    let hiddenChanges: [seat: number, ChangeTest][] = [];
    const outcome = this.#transact(this.state.tick + 1, record, () => {
      if (record.finish) return this.#run("finish", this.rules.hooks.finish, [], { result: record.finish });
      this.#changeRoster(record);
      if (record.start) {
        this.#draft.started = true;
        this.#run("start", this.rules.hooks.start);
      }
      if (record.answers || record.signals) {
        for (const [kind, name, payload, extra] of this.#backend.incoming(record))
          this.#run(`${kind}.${name}`, this.rules.hooks[kind]![name], [payload], extra);
      }
      if (record.commands) hiddenChanges = this.#runCommands(record.commands, guard);
      // The record that starts play covers no time, so the first tick is a whole one like any other.
      if (!this.#draft.started || (record.elapsed === 0 && this.rules.game.mode !== "turns")) return;
      this.#control(record);
      this.#stepper.move();
      this.#run("step", this.rules.hooks.step);
      this.#runTimers();
      if (this.#closeRounds(guard)) hiddenChanges.push([NO_SEAT, this.live.watchHidden()]);
    });
    const changer = hiddenChanges.find(([, hasChanged]) => hasChanged());
    if (changer) this.#commit(changer[0]);
    return outcome;
  }

  #transact(tick: number, record: TickRecord, work: () => void): TickOutcome {
    const before = this.state;
    const { game } = this.rules;
    const dt = game.mode === "turns" ? record.elapsed / 1000 : 1 / game.tickRate;
    this.#draft = { ...before, tick, clock: before.clock + record.elapsed };
    this.#record = record;
    this.#sender = null;
    this.#outcome = emptyOutcome();
    this.#timers = new TimerQueue(before.timers);
    this.#generator.position = before.draws;
    this.#stepper.cause = { seat: NO_SEAT, origin: tick };
    // A fresh copy, so that a rule which shuffles a list of the options, or puts it in the world, leaves no trace in them.
    const options = this.#areOptionsFlat
      ? this.options
      : Object.freeze(unpack(game.layout.options, this.constants.options));
    Object.assign(this.#stepper.facts, { tick, dt, options, roster: before.roster });
    try {
      this.live.runRules(work);
      this.#stepper.running = "";
      const draft = this.#draft;
      const { frame, secret } = this.live.capture(draft.result !== null);
      this.state = { ...draft, frame, secret, timers: this.#timers.pending, draws: this.#generator.position };
      if (this.engine) this.state = { ...this.state, engine: this.#engineAfter(before, record) };
    } catch (error) {
      this.load(before, this.history.frames);
      throw toRuleError(error, game.name, this.#stepper.running, tick);
    }
    // A test may spawn between two ticks. The id must then come from the state that the next tick starts with.
    this.#draft = this.state;
    this.history.push({ tick, frame: this.state.frame }, this.history.windowTicks + 1);
    return this.#outcome;
  }

  /** A tick that its record alone might not repeat has the engine saved at once. So has the last, which is stored next. */
  #engineAfter(before: State, record: TickRecord): State["engine"] {
    const { rules, constants } = this;
    const { refusals, finishedRounds } = this.#outcome;
    const frames = this.history.frames.slice();
    const isPlain = this.state.tick > before.tick && !record.finish && finishedRounds.length === 0;
    const rebuild = (): Uint8Array => {
      const again = new Simulation(rules, constants, before, frames);
      try {
        again.advance({ ...record, commands: record.commands?.filter((_, index) => refusals[index] === null) });
        return again.state.engine!.bytes;
      } finally {
        again.engine!.free();
      }
    };
    return this.engine!.finishTick(rebuild, isPlain ? MAX_UNSAVED_TICKS : 0);
  }

  /** Calls a hook of the rules as `hook(world, ...args, ctx)`. */
  #run(name: string, hook: Hook | undefined, args: unknown[] = [], extra?: Plain): void {
    if (!hook) return;
    const { tick, dt, options, roster, emit, rewind } = this.#stepper.facts;
    const { after, cancel, collect, end } = this.#actions;
    const { clock, started } = this.#draft;
    const [random, secret, time] = [this.#random, this.live.secret, clock / clockRate(this.rules)];
    // Written out, since spreading the parts takes ten times as long, and a tick can run thousands of timers.
    // oxfmt-ignore
    const context = {
      __proto__: this.#backend.inherited, call: this.#backend.call, kick: this.#backend.kick,
      tick, dt, options, roster, random, emit, rewind, after, cancel, collect, end, secret, time, started, seat: undefined,
      commit: this.#commitForRules,
    };
    if (extra) Object.assign(context, extra);
    this.#stepper.call(name, hook, this.live.objects, ...args, context);
  }

  #emit(event: Emitted): void {
    const { events } = this.#outcome;
    if (events.length >= MAX_EVENTS_A_TICK)
      fail("too_large", `Over ${MAX_EVENTS_A_TICK} events were emitted in one tick.`);
    const { tables } = this.rules.game.layout;
    const { audience } = event;
    events.push(audience === undefined ? event : { ...event, subject: subjectOf(tables, this.live, audience) });
  }

  #commit(seat: number): void {
    if (!this.#outcome.commits.includes(seat)) this.#outcome.commits.push(seat);
  }

  #setRoster(roster: RosterEntry[]): void {
    this.#stepper.facts.roster = this.#draft.roster = Object.freeze(roster.sort((a, b) => a.seat - b.seat));
  }

  #seatContext(seat: number): Plain {
    return { seat, team: entryOf(this.#draft.roster, seat)?.team ?? null };
  }

  #changeRoster({ leaves = [], roster = [], profiles }: TickRecord): void {
    const draft = this.#draft;
    for (const seat of leaves) {
      this.#run("leave", this.rules.hooks.leave, [], this.#seatContext(seat));
      this.#disown(seat);
      this.#setRoster(draft.roster.filter((entry) => entry.seat !== seat));
      draft.rounds = withdraw(draft.rounds, seat);
      draft.inputs = draft.inputs.map((values, whose) => (whose === seat ? null : values));
      draft.profiles &&= draft.profiles.filter(([whose]) => whose !== seat);
    }
    if (profiles) draft.profiles = [...(draft.profiles ?? []), ...profiles];
    for (const entry of roster) {
      const others = draft.roster.filter(({ seat }) => seat !== entry.seat);
      const joins = others.length === draft.roster.length;
      this.#setRoster([...others, Object.freeze(entry)]);
      if (joins) this.#run("join", this.rules.hooks.join, [], this.#seatContext(entry.seat));
    }
  }

  /** Seats are used again, so what one still owns is despawned, or left with no owner if its table says `"optional"`. */
  #disown(seat: number): void {
    for (const slots of this.live.slots) {
      const table = this.live.objects[slots.table.name] as EntityTable;
      slots.rows.forEach((row, place) => {
        if (row[OWNER_CELL] !== seat) return;
        if (slots.table.owner) table.give({ id: row[ID] }, null);
        else slots.remove(place);
      });
    }
  }

  /** Returns, for each seat that had a command accepted, a test of whether something hidden had changed by then. */
  #runCommands(commands: readonly RecordedCommand[], guard: CommandGuard | undefined): [seat: number, ChangeTest][] {
    const { refusals } = this.#outcome;
    const tests: [number, ChangeTest][] = [];
    let wasAccepted = false;
    commands.forEach((command, index) => {
      this.#sender = command[0];
      refusals.push(this.#command(command, guard));
      this.#sender = null;
      wasAccepted ||= refusals.at(-1) === null;
      if (!wasAccepted || commands[index + 1]?.[0] === command[0]) return;
      tests.push([command[0], this.live.watchHidden()]);
      wasAccepted = false;
    });
    return tests;
  }

  #command(recorded: RecordedCommand, guard: CommandGuard | undefined): string | null {
    const [seat, index, payload] = recorded;
    // This one says that a round's rule was refused, which `#closeRounds` reads.
    if (seat === NO_SEAT) return null;
    const command = this.rules.game.layout.commands[index]!;
    if (this.#draft.result) return "The match has ended.";
    if (command.kit) {
      const rounds = submit(this.#draft.rounds, index, seat, payload);
      if (typeof rounds === "string") return rounds;
      this.#draft.rounds = rounds;
      return null;
    }
    const endSavepoint = this.#savepoint();
    let refusal: string | null = null;
    const refuse = (reason: unknown): Plain => ({ refused: (refusal ??= String(reason).slice(0, MAX_REASON_LENGTH)) });
    const extra = { ...this.#seatContext(seat), refuse, commit: (): void => this.#commit(seat) };
    const hook = this.rules.hooks.commands?.[command.name];
    const runRule = (): boolean => {
      this.#run(`commands.${command.name}`, hook, [unpack(command.type, payload)], extra);
      return refusal === null;
    };
    this.live.attempt(() => {
      if (!guard) return runRule();
      const unfit = guard(recorded, runRule);
      refusal ??= unfit;
      return refusal === null;
    }, this.#stepper.facts.options);
    endSavepoint(refusal !== null);
    return refusal;
  }

  /** Returns a function that keeps or undoes what is done after this call, apart from the changes to the world. */
  #savepoint(): (isUndone: boolean) => void {
    const draft = { ...this.#draft };
    const { position } = this.#generator;
    const { events, commits, calls, kicks } = this.#outcome;
    const lists = [events, commits, calls, kicks];
    const lengths = lists.map(({ length }) => length);
    const restoreTimers = this.#timers.savepoint();
    const endEngineSavepoint = this.engine?.savepoint();
    return (isUndone) => {
      endEngineSavepoint?.(isUndone);
      if (!isUndone) return;
      Object.assign(this.#draft, draft, { host: draft.host });
      this.#generator.position = position;
      lists.forEach((list, index) => (list.length = lengths[index]!));
      restoreTimers();
    };
  }

  #control({ inputs = [] }: TickRecord): void {
    const draft = this.#draft;
    const given: (RecordedInput | undefined)[] = [];
    for (const input of inputs) given[input[0]] = input;
    if (inputs.length > 0) {
      const held = draft.inputs.slice();
      for (const [seat, values] of inputs) {
        while (held.length <= seat) held.push(null);
        held[seat] = values ?? held[seat]!;
      }
      draft.inputs = held;
    }
    for (const { seat } of draft.roster) {
      const input = given[seat];
      const values = draft.inputs[seat] ?? this.rules.game.layout.input.initial;
      this.#stepper.control(seat, values, input?.[2] ?? 0, draft.tick - (input?.[3] ?? 0));
    }
  }

  #runTimers(): void {
    for (let timer; (timer = this.#timers.takeDue(this.#draft.clock));) {
      const [, index, payload] = timer;
      const { name, type } = this.rules.game.layout.timers[index]!;
      this.#run(`timers.${name}`, this.rules.hooks.timers?.[name], [unpack(type, payload)]);
    }
  }

  /** Returns whether any round has finished. */
  #closeRounds(guard: CommandGuard | undefined): boolean {
    const draft = this.#draft;
    if (draft.rounds.length === 0) return false;
    const { open, finished } = progress(draft.rounds, draft.clock);
    draft.rounds = open;
    for (const round of finished) {
      const { name, type } = this.rules.game.layout.commands[round.command]!;
      this.#outcome.finishedRounds.push(round);
      if (isRefusedIn(this.#record, round)) continue;
      const runRule = (): boolean => {
        this.#run(`commands.${name}`, this.rules.hooks.commands?.[name], [outcomeOf(this.constants.id, type, round)]);
        return true;
      };
      const endSavepoint = this.#savepoint();
      let isKept = true;
      this.live.attempt(
        () => (isKept = guard ? guard(round, runRule) === null : runRule()),
        this.#stepper.facts.options,
      );
      endSavepoint(!isKept);
    }
    return finished.length > 0;
  }
}
