import { type Route, encodeFromAnchor } from "../../core/protocol/peer/anchor-messages.ts";
import type { ConnectionRegistry } from "../connections/connection-registry.ts";
import type { Connection } from "../connections/connection.ts";
import type { Effects } from "../ports.ts";
import type { PeerDirectory } from "./peer-directory.ts";

/** Tells each page the route, once that is stored. A crash can then never take back a term that a page has heard of. */
export class RoutePublisher {
  readonly #connections: ConnectionRegistry;
  readonly #peers: PeerDirectory;
  readonly #sends: Effects["sends"][number][] = [];
  readonly #told = new WeakMap<Connection, Route>();
  /** What must reach a page just before the route of that term. */
  #parcels: { readonly term: number; readonly to: readonly number[]; readonly bytes: Uint8Array } | null = null;
  #stored: { readonly route: Route; readonly lastPeer: number } | null = null;
  #writtenJson = "";
  #written: Route | null = null;

  constructor(connections: ConnectionRegistry, peers: PeerDirectory) {
    this.#connections = connections;
    this.#peers = peers;
  }

  /** Whether no write has begun that holds this route. */
  isNew(route: Route, lastPeer: number): boolean {
    return JSON.stringify([route, lastPeer]) !== this.#writtenJson;
  }

  /** Whether no write has begun that holds this route's term, or its recall. */
  isNewMove({ term, recalled }: Route): boolean {
    return term !== this.#written?.term || recalled !== this.#written.recalled;
  }

  isRecallStored(term: number): boolean {
    return this.#stored?.route.term === term && this.#stored.route.recalled;
  }

  /** Call it when a write starts. Returns the function to call when that write is stored. */
  beginWrite(route: Route, lastPeer: number): () => void {
    if (!this.isNew(route, lastPeer)) return () => {};
    this.#writtenJson = JSON.stringify([route, lastPeer]);
    this.#written = route;
    return () => void (this.#stored = { route, lastPeer });
  }

  sendWithRoute(term: number, to: readonly number[], bytes: Uint8Array): void {
    this.#parcels = { term, to, bytes };
  }

  send({ id }: Connection, bytes: Uint8Array): void {
    this.#sends.push([id, bytes]);
  }

  /** Sends the stored route to each page that has not had it. */
  publish(): void {
    if (!this.#stored) return;
    const { route, lastPeer } = this.#stored;
    const parcels = this.#parcels?.term === route.term ? this.#parcels : null;
    if (parcels) this.#parcels = null;
    for (const { id, participant } of this.#peers.connected) {
      const connection = this.#connections.of(participant)!;
      if (id > lastPeer || this.#told.get(connection) === route) continue;
      this.#told.set(connection, route);
      if (parcels?.to.includes(id)) this.send(connection, parcels.bytes);
      this.send(connection, encodeFromAnchor({ type: "route", self: id, served: connection.isServed, route }));
    }
  }

  takeSends(): Effects["sends"] {
    return this.#sends.splice(0);
  }
}
