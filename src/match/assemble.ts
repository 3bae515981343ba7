// Builds the objects of one match, and connects each to those that it asks or tells.
import { isCarriable } from "../core/game/rules.ts";
import { PONG } from "../core/protocol/close-codes.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import type { Anchor } from "./anchor/anchor.ts";
import { BackendLink } from "./backend/backend-link.ts";
import { Carry } from "./carry/carry.ts";
import { ConnectionRegistry } from "./connections/connection-registry.ts";
import { Handshake } from "./connections/handshake.ts";
import { MessageReader } from "./connections/message-reader.ts";
import { EventOutbox } from "./events/event-outbox.ts";
import { Bots } from "./inputs/bots.ts";
import { CommandIntake } from "./inputs/command-intake.ts";
import { RecordBudget } from "./inputs/record-budget.ts";
import { restingInput } from "./inputs/resting-input.ts";
import { TickRecordBuilder } from "./inputs/tick-record-builder.ts";
import { Footprint } from "./memory/footprint.ts";
import type { MemoryPool } from "./memory/memory-pool.ts";
import { strategiesFor } from "./mode.ts";
import { OperatorRequests } from "./operator-requests.ts";
import { EventDrivenPacing } from "./pacing/event-driven-pacing.ts";
import type { Pacing, PacingContext } from "./pacing/pacing.ts";
import { TurnClock } from "./pacing/turn-clock.ts";
import type { Journal } from "./persistence/journal.ts";
import type { OpenedMatch } from "./persistence/opening.ts";
import { ROUTINE, URGENT, WriteScheduler } from "./persistence/write-scheduler.ts";
import type { MatchSettings } from "./ports.ts";
import { RegistryLink } from "./registry/registry-link.ts";
import { Broadcaster } from "./replication/broadcaster.ts";
import { AdmissionPolicy } from "./room/admission.ts";
import { Lifecycle } from "./room/lifecycle.ts";
import { ListingPublisher } from "./room/listing-publisher.ts";
import { Passes } from "./room/passes.ts";
import { Recovery } from "./room/recovery.ts";
import { Room } from "./room/room.ts";
import { Seat } from "./room/seat.ts";
import { Seating } from "./room/seating.ts";
import { TickExecutor } from "./tick-executor.ts";
import { Timeouts } from "./timeouts.ts";

/** What the Authority does for the objects that it is made of. */
export interface AssemblyHost extends Pick<MatchSettings, "hasFreeWrites" | "policy"> {
  readonly memory: MemoryPool;
  /** Null for a match that has no registry to tell. */
  readonly registry: { readonly isStored: boolean } | null;
  readonly isOnPage: boolean;
  readonly createAnchor: ((...given: ConstructorParameters<typeof Anchor>) => Anchor) | undefined;
  readonly createPacing: ((context: PacingContext) => Pacing) | undefined;
  nowMs(): number;
  entropy(): number;
  log(line: string): void;
  /** Something other than an input happened, so the next poll must not be skipped. */
  needsPoll(): void;
  roomChanged(): void;
}

/** Only the Authority holds all of these. Each of the others is given just the ones that it uses. */
export interface Assembly {
  readonly simulation: Simulation;
  readonly room: Room;
  readonly passes: Passes;
  readonly admission: AdmissionPolicy;
  readonly listing: ListingPublisher;
  readonly registry: RegistryLink | null;
  readonly connections: ConnectionRegistry;
  readonly handshake: Handshake;
  readonly reader: MessageReader;
  readonly intake: CommandIntake;
  readonly timeouts: Timeouts;
  readonly waitingRoomPacing: Pacing;
  readonly playPacing: Pacing;
  readonly turnClock: TurnClock;
  readonly recordBudget: RecordBudget;
  readonly executor: TickExecutor;
  readonly broadcaster: Broadcaster;
  readonly backend: BackendLink;
  readonly operator: OperatorRequests;
  readonly events: EventOutbox;
  readonly journal: Journal;
  readonly writes: WriteScheduler;
  /** Only on a page that carries the match for its anchor. */
  readonly carry: Carry | null;
  /** Only on the edge, for rules that let pages carry the match, or that did before a deploy. */
  readonly anchor: Anchor | null;
}

export function assemble({ simulation, room: stored, journal }: OpenedMatch, host: AssemblyHost): Assembly {
  const { rules } = simulation;
  const { game } = rules;
  const entropy = (): number => host.entropy();
  const log = (line: string): void => host.log(line);
  const mode = strategiesFor(rules);
  const writes = new WriteScheduler(host.hasFreeWrites);
  const turnClock = new TurnClock(stored);

  const lifecycle = new Lifecycle(stored, simulation);
  const recovery = new Recovery(stored, () => writes.request(ROUTINE));
  const policy = {
    ...mode.policy,
    ...host.policy,
    ...(stored.anchor && { isTrusted: false }),
    ...(host.isOnPage && { storesReturns: false }),
  };
  const room = new Room(stored, { game, policy, lifecycle, recovery }, entropy, {
    changed(by) {
      if (by === null) writes.request(URGENT);
      else writes.requestFor(by, URGENT, host.nowMs());
      host.roomChanged();
    },
    released(participant, reason, message) {
      const connection = connections.of(participant);
      if (connection) connections.close(connection, reason, message, host.nowMs());
      broadcaster.forget(participant);
      anchor?.released(participant);
      carry?.released(participant, reason === "kicked" ? message : null);
      if (participant instanceof Seat && !lifecycle.ended) backend.released(participant, simulation.state.roster);
      if (participant instanceof Seat) events.released(participant, reason);
    },
  });
  const events: EventOutbox = new EventOutbox(simulation, room, () => host.nowMs());
  const backend: BackendLink = new BackendLink(stored, { rules, room, writes, events, log, nowMs: () => host.nowMs() });
  const passes = new Passes(room);
  const seating = new Seating(rules, room, passes);

  const connections: ConnectionRegistry = new ConnectionRegistry(game, (participant) => {
    broadcaster.unsubscribe(participant);
    writes.requestFor(participant.player!, ROUTINE, host.nowMs());
    host.needsPoll();
  });
  const broadcaster: Broadcaster = new Broadcaster(
    simulation,
    room,
    connections,
    mode.createReplicator(simulation),
    entropy,
    stored.undelivered,
  );
  const hasAnchor = host.createAnchor !== undefined && (isCarriable(rules) || stored.anchor !== undefined);
  const handshake = new Handshake(room, connections, hasAnchor, (connection, agreed, hello) => {
    const isResumed = connection.state === "resumed";
    const serve = (): void => broadcaster.subscribe(connection, agreed, hello?.resume);
    if (anchor) anchor.connected(connection, hello, serve);
    else serve();
    const participant = connection.participant!;
    const seat = participant instanceof Seat ? participant : null;
    const wasHolding = seat && simulation.state.inputs[seat.number];
    if (wasHolding) {
      const isInTransit = recovery.isInTransit(agreed.token, host.nowMs());
      connection.inputs.hold(isInTransit ? wasHolding : restingInput(rules.game, wasHolding));
    }
    recovery.settle(agreed.token);
    if (seat) events.connected(seat);
    // The welcome waits for this write.
    if (seat && policy.storesReturns && !seat.isStoredAsConnected)
      writes.requestFor(seat.player!, URGENT, host.nowMs());
    else if (!isResumed) writes.requestFor(participant.player!, ROUTINE, host.nowMs());
    host.needsPoll();
  });
  const reader = new MessageReader(simulation, room, connections, handshake, {
    pinged(connection) {
      connection.pinged(host.nowMs());
      broadcaster.sendText(connection, PONG);
      host.needsPoll();
    },
    acknowledged: (participant, tick) => broadcaster.acknowledge(participant, tick),
    checked(participant, check) {
      const desync = broadcaster.check(participant, check);
      if (!desync) return;
      const seat = participant instanceof Seat ? participant.number : null;
      // The field's name comes from the client, so it is quoted.
      const where = `at tick ${desync.tick}, first in ${JSON.stringify(desync.field)}`;
      const who = seat === null ? "a spectator" : `seat ${seat}`;
      log(`${game.name}: ${who} desynced ${where}, and was repaired. Run checkDeterminism on the replay.`);
      events.desynced({ player: participant.player!, seat, desyncTick: desync.tick, field: desync.field });
    },
    leaving: () => seating.releaseLeavers(),
    toAnchor(connection, bytes) {
      host.needsPoll();
      anchor!.requests.read(connection, bytes, host.nowMs());
    },
  });

  const recordBudget = new RecordBudget(stored);
  const intake = new CommandIntake(room, seating, writes, recordBudget, backend);
  const bots = new Bots(simulation, entropy);
  const records = new TickRecordBuilder({
    simulation,
    room,
    seating,
    connections,
    bots,
    intake,
    recordBudget,
    backend,
  });
  const footprint = new Footprint(simulation, host.memory, log);
  const executor = new TickExecutor({
    simulation,
    footprint,
    room,
    records,
    journal,
    writes,
    broadcaster,
    backend,
    events,
    log,
  });
  const carry: Carry | null = host.isOnPage ? new Carry({ simulation, room, journal, broadcaster, executor }) : null;
  const execute: PacingContext["execute"] = (pending, nowMs) => executor.execute(pending, nowMs);
  const pacingContext = {
    simulation,
    room,
    connections,
    intake,
    records,
    bots,
    recordBudget,
    turnClock,
    writes,
    broadcaster,
    backend,
    execute,
  };
  const playPacing = (host.createPacing ?? mode.createPacing)(pacingContext);
  const anchorContext = {
    simulation,
    room,
    connections,
    broadcaster,
    journal,
    executor,
    events,
    writes,
    playPacing,
    log,
  };
  const anchor: Anchor | null = hasAnchor ? host.createAnchor!(anchorContext, stored.anchor) : null;
  return {
    simulation,
    room,
    passes,
    operator: new OperatorRequests({
      simulation,
      room,
      connections,
      journal,
      backend,
      broadcaster,
      executor,
      writes,
      topology: () => anchor?.placement.kind ?? "edge",
      nowMs: () => host.nowMs(),
    }),
    admission: new AdmissionPolicy(room, seating, passes),
    listing: new ListingPublisher(room, seating, passes, simulation.options),
    registry:
      host.registry && new RegistryLink(room, writes, { ...host.registry, stored: stored.registry }, host.nowMs()),
    connections,
    handshake,
    reader,
    intake,
    timeouts: new Timeouts({ simulation, room, seating, connections, executor, carry }),
    waitingRoomPacing: new EventDrivenPacing(pacingContext),
    playPacing,
    turnClock,
    recordBudget,
    executor,
    broadcaster,
    backend,
    events,
    journal,
    writes,
    carry,
    anchor,
  };
}
