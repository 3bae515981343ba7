import { MAX_CHECKPOINT_BYTES, type PeerId, type Route } from "../../../src/core/protocol/peer/anchor-messages.ts";
import type { Simulation } from "../../../src/core/simulation/simulation.ts";
import { holdersOf } from "../../../src/match/anchor/placement.ts";
import type { Checkpoint } from "../../../src/match/carry/checkpoint.ts";
import { encodeDispatch } from "../../../src/match/carry/dispatch.ts";
import type { Handover } from "../../../src/match/carry/handover.ts";
import { CHECKPOINT_SENDERS } from "../../../src/match/mesh/limits.ts";
import type { Channel, Lane } from "../links/channel.ts";
import type { PlayEnd, PlayListener } from "../play/ends.ts";
import type { Role, RoleContext } from "../roles/role.ts";
import type { Member } from "./line-up.ts";
import { MeshMember, type Trouble } from "./mesh-member.ts";

/** A channel that has closed is opened again after this long. Its link may need longer, and the channel waits for that. */
const REOPEN_MS = 250;

/** What the anchor is told of each kind of trouble. With none, it waits a while before the next mesh. */
const CAUSES = { silent: undefined, full: undefined, differs: "differs", room: "room", ended: "room" } as const;

/** Joins a MeshMember to this page's links and to the anchor. */
export class MeshRole implements Role {
  readonly #context: RoleContext;
  readonly #members: readonly Member[];
  readonly #member: MeshMember;
  readonly #isPlayer: boolean;
  readonly #sendsCheckpoints: boolean;
  /** Says again what the anchor has not answered. */
  #repeat: (() => void) | null = null;
  #isStopped = false;

  constructor(context: RoleContext, { rows }: Handover, route: Route) {
    const { self } = context;
    this.#context = context;
    this.#members = route.peers
      .filter(({ id }) => holdersOf(route.placement).includes(id))
      .map(({ id, alias, seat }) => ({ peer: id, alias, seat }));
    const players = this.#members.filter(({ seat }) => seat !== null).sort((a, b) => a.seat! - b.seat!);
    this.#isPlayer = players.some(({ peer }) => peer === self);
    this.#sendsCheckpoints = players.slice(0, CHECKPOINT_SENDERS).some(({ peer }) => peer === self);
    this.#member = new MeshMember(
      { ...context, rows, members: this.#members },
      {
        trouble: (kind) => this.#stop(kind),
        log: (line) => context.log(line),
        checkpointDue: () => this.#sendPeriodic(),
        lost: (peer) => context.clock.setTimer(() => this.#open(peer), context.clock.now() + REOPEN_MS),
      },
    );
    for (const { peer } of this.#isPlayer ? this.#members : players) this.#open(peer);
  }

  get simulation(): Simulation | null {
    return this.#isPlayer ? this.#member.simulation : null;
  }

  routed({ recalled }: Route): void {
    if (recalled) this.#stop(null);
  }

  reconnected(): void {
    this.#repeat?.();
  }

  stored(_number: number, tick: number): void {
    this.#member.anchorHas(tick);
    if (!this.#isStopped && !this.#member.awaitsAnchor) this.#repeat = null;
  }

  accept(from: PeerId, lane: Lane, channel: Channel): void {
    if (lane === "mesh") this.#member.attach(from, channel);
    else channel.close();
  }

  connect(listener: PlayListener): PlayEnd {
    return this.#member.connect(listener);
  }

  checkpoint(): Checkpoint {
    return { ...this.#member.checkpoint(), state: this.#member.simulation.state };
  }

  /** Nobody waits for a spectator, so one that is hidden or leaving has nothing to give up. */
  resign(): void {
    if (this.#isPlayer) this.#stop(null, true);
  }

  close(): void {
    this.#isStopped = true;
    this.#member.stop();
  }

  /** The lower id opens. */
  #open(peer: PeerId): void {
    const { self, links, term } = this.#context;
    if (self < peer && !this.#isStopped) this.#member.attach(peer, links.open(peer, "mesh", term));
  }

  #sendPeriodic(): void {
    if (!this.#sendsCheckpoints) return;
    const bytes = this.#encode(this.#member.checkpoint(), false);
    this.#sendUntilAnswered(() => this.#context.anchor.sendCheckpoint(bytes));
  }

  /** Stops play, and gives the anchor this page's log. `trouble` is null if the anchor asked, or this page is going. */
  #stop(trouble: Trouble | null, isParting = false): void {
    if (this.#isStopped) return;
    const { anchor, term } = this.#context;
    const member = this.#member;
    const lost = { type: "lost", term, cause: CAUSES[trouble ?? "room"], peer: member.awaitedPeer } as const;
    this.#isStopped = true;
    member.stop(isParting);
    const parting = isParting ? member.takeUnconfirmed() : undefined;
    const bytes = this.#isPlayer ? this.#encode({ ...member.checkpoint(), parting }, true) : null;
    this.#sendUntilAnswered(() => {
      if (trouble || lost.peer !== undefined) anchor.send(lost);
      if (bytes && bytes.length <= MAX_CHECKPOINT_BYTES) anchor.sendCheckpoint(bytes);
    });
  }

  #encode(checkpoint: Checkpoint, isFinal: boolean): Uint8Array {
    return encodeDispatch({
      term: this.#context.term,
      number: 0,
      isFinal,
      anchorTick: checkpoint.afterTick,
      checkpoint,
    });
  }

  #sendUntilAnswered(send: () => void): void {
    this.#repeat = send;
    send();
  }
}
