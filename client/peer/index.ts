export { createPeerClient } from "./webrtc/create-peer-client.ts";
