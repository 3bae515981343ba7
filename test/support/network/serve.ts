// The process that `Network.serve` starts: it runs a server on loopback, and forwards a port of the network to it.
import { type AddressInfo, connect, createServer } from "node:net";
import { pipeline } from "node:stream";

const { modulePath, exportName, args, address } = JSON.parse(process.argv[2]!);
// The first line of output is for the origin.
console.log = console.error;
const { url } = await (await import(modulePath))[exportName](...args);
const { hostname: host, port } = new URL(url);

const door = createServer({ noDelay: true }, (socket) =>
  pipeline(socket, connect({ host, port: Number(port), noDelay: true }), socket, () => {}),
);
door.listen(0, address, () => process.stdout.write(`http://${address}:${(door.address() as AddressInfo).port}\n`));
