// A small network in namespaces, with no route out: a server, and hosts that run Chromium. WebRTC runs nowhere else.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { ROOT } from "../../../scripts/entry-points.js";
import type { IceServer } from "../../../src/core/protocol/peer/ice-server.ts";
import { Host } from "./host.ts";
import { type Namespace, Shell, createNamespace, firstLineOf } from "./namespace.ts";

/** RFC 5737 keeps this range for examples, so it is nobody's. */
const SUBNET = "192.0.2";
export const SERVER_ADDRESS = `${SUBNET}.1`;
/** Each runs a Chromium. */
const MAX_HOSTS = 8;
const TURN = { port: 3478, username: "test", credential: "test" };

export class Network {
  /** The server's side, which also holds the bridge that joins the hosts. */
  readonly shell: Shell;
  readonly #namespace: Namespace;
  readonly #folder = mkdtempSync(join(tmpdir(), "edgetick-network-"));
  readonly #hosts: Host[] = [];

  private constructor(namespace: Namespace) {
    this.#namespace = namespace;
    this.shell = namespace.shell;
  }

  /** Ask `whyNoNamespace` first. The caller closes it. */
  static async create(): Promise<Network> {
    const network = new Network(await createNamespace());
    await network.shell.run(`
      ip link set lo up
      ip link add lan address 02:00:00:00:00:01 type bridge mcast_snooping 0
      ip address add ${SERVER_ADDRESS}/24 dev lan
      ip link set lan gso_max_segs 1 up`);
    return network;
  }

  /** `delayMs` is added in each direction. It needs vde_switch and wirefilter, since not every kernel has netem. */
  async addHost(delayMs = 0): Promise<Host> {
    const number = this.#hosts.length + 2;
    if (this.#hosts.length === MAX_HOSTS) throw new Error(`A test network has at most ${MAX_HOSTS} hosts.`);
    const name = `host${number}`;
    const shell = new Shell([...this.shell.prefix, "nsenter", `--net=/run/netns/${name}`]);
    const host = new Host(`${SUBNET}.${number}`, shell, join(this.#folder, name));
    this.#hosts.push(host);
    await this.shell.run(`ip netns add ${name}; ip link add ${name} up type veth peer name eth0 netns ${name}`);
    await (delayMs > 0 ? this.#plugThroughDelay(name, delayMs) : this.shell.run(`ip link set ${name} master lan`));
    // Chromium gathers candidates only where the default route leads. It leads to the server, which has no way on.
    // One segment to a packet makes a rule that drops packets treat TCP as it treats UDP.
    await shell.run(`
      ip link set lo up
      ip address add ${host.address}/24 dev eth0
      ip link set eth0 gso_max_segs 1 up
      ip route add default via ${SERVER_ADDRESS}`);
    return host;
  }

  /**
   * Runs a module's export on the server's side, and gives the origin at which the hosts reach it. The export takes
   * `args`, starts a server on loopback, and resolves to an object with its `url`.
   */
  async serve(modulePath: string, exportName: string, ...args: unknown[]): Promise<string> {
    const node = [process.execPath, "--import", join(ROOT, "scripts/resolve-sources.js")];
    const task = JSON.stringify({ modulePath, exportName, args, address: SERVER_ADDRESS });
    // Its temporary files are then removed with the network's.
    const environment = ["env", `TMPDIR=${this.#folder}`];
    return firstLineOf(this.shell.start(...environment, ...node, join(import.meta.dirname, "serve.ts"), task));
  }

  /** Starts coturn on the server's side. */
  async startTurn(): Promise<IceServer> {
    const { port, username, credential } = TURN;
    await this.shell.run(`
      turnserver -n --listening-ip ${SERVER_ADDRESS} --relay-ip ${SERVER_ADDRESS} --listening-port ${port} \\
        --lt-cred-mech --user ${username}:${credential} --realm test --no-tls --no-dtls --no-cli --relay-threads 0 \\
        --db /run/turn.db --pidfile /run/turn.pid --log-file /run/turn.log </dev/null >/dev/null 2>&1 &
      timeout 20 sh -c 'until ss -Hlun sport = ${port} | grep -q .; do sleep 0.05; done'`);
    return { urls: `turn:${SERVER_ADDRESS}:${port}`, username, credential };
  }

  async close(): Promise<void> {
    await Promise.all(this.#hosts.map((host) => host.close()));
    await this.#namespace.close();
    rmSync(this.#folder, { recursive: true, force: true });
  }

  /** The path is: the host, a bridge of its own, a tap, wirefilter, another tap, and the network's bridge. */
  async #plugThroughDelay(name: string, delayMs: number): Promise<void> {
    await this.shell.run(`
      ip link add ${name}-bridge up type bridge mcast_snooping 0
      ip link set ${name} master ${name}-bridge
      ip tuntap add ${name}-near mode tap
      ip tuntap add ${name}-far mode tap
      ip link set ${name}-near master ${name}-bridge up
      ip link set ${name}-far master lan up
      exec </dev/null >/run/${name}.log 2>&1
      vde_switch --daemon --hub --tap ${name}-near --sock /run/${name}
      sleep infinity | wirefilter -v /run/${name}:tap://${name}-far -d ${delayMs} &`);
  }
}
