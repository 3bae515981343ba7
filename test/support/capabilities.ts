import { openMatch } from "../../client/api/open-match.ts";
import { HELLO } from "../../src/core/protocol/messages.ts";

/** Today's client, with the capabilities of each hello replaced on its way. With none, it meets the released server. */
export function offering(capabilities?: string[]) {
  const rewrite = (hello) => {
    const json = JSON.stringify({ ...JSON.parse(Buffer.from(hello.subarray(1)).toString()), capabilities });
    return Uint8Array.of(HELLO, ...Buffer.from(json));
  };
  return (definition, pass, environment, services) => {
    const connect = (listener) => {
      const socket = environment.connect(listener);
      return { ...socket, send: (data) => socket.send(data[0] === HELLO ? rewrite(data) : data) };
    };
    return openMatch(definition, pass, { ...environment, connect }, services);
  };
}
