import type { PeerNode } from "../../client/peer/peer-node.ts";
import type { Simulation } from "../core/simulation/simulation.ts";
import type { Checkpoint } from "../match/carry/checkpoint.ts";
import { carryEdits } from "./edits.ts";
import type { VirtualObject } from "./virtual-object.ts";

/** Finds the simulation of whoever is the authority: the edge's, or a page's. It wakes nobody. */
export class AuthorityFinder {
  readonly #object: VirtualObject;
  readonly #nodes: PeerNode[] = [];
  /** The last that a test was shown, and so may have edited. */
  #shown: Simulation | null = null;

  constructor(object: VirtualObject) {
    this.#object = object;
  }

  add(node: PeerNode): void {
    this.#nodes.push(node);
  }

  /** While the match is on its way from one page to another, this is still the page that it left. */
  get simulation(): Simulation {
    const atEdge = this.#object.simulation;
    if (!this.#object.isCarried) return atEdge;
    const onPage = this.#newest?.role?.simulation ?? this.#shown;
    return onPage && onPage.state.tick >= atEdge.state.tick ? onPage : atEdge;
  }

  /** The play that only a page has yet. */
  get unstored(): Checkpoint | undefined {
    return this.#object.isCarried ? this.#newest?.role?.checkpoint?.() : undefined;
  }

  /** The simulation, for a test that may change it. */
  show(): Simulation {
    return (this.#shown = this.simulation);
  }

  /** A page has begun to run the match. An edit that no tick had taken in goes with it. */
  readonly running = (simulation: Simulation): void => {
    if (this.#shown?.state.tick === simulation.state.tick) carryEdits(this.#shown, simulation);
    this.#shown = simulation;
  };

  get #newest(): PeerNode | undefined {
    const running = this.#nodes.filter(({ role }) => role?.simulation);
    const tickOf = ({ role }: PeerNode): number => role!.simulation!.state.tick;
    const [newest] = running.sort((a, b) => b.route!.term - a.route!.term || tickOf(b) - tickOf(a));
    return newest && newest.route!.term >= this.#object.term - 1 ? newest : undefined;
  }
}
