// Sounds, made with Web Audio. Each is a tone that slides and fades, so there are no files to load.
import type { View } from "edgetick";
import { element } from "../common/dom.ts";
import type { Arena } from "./game.ts";
import { DRAWN, type Source } from "./look.ts";
import { type Point, SIGHT, distance } from "./map.ts";

const MUTED_KEY = "edgetick-examples:muted";
/** More at once would only be noise. */
const MAX_VOICES = 12;

type Tone = readonly [wave: OscillatorType, fromHz: number, toHz: number, seconds: number, volume: number];

const TONES = {
  blaster: ["square", 880, 220, 0.09, 0.05],
  rail: ["sawtooth", 2400, 90, 0.35, 0.12],
  hit: ["triangle", 260, 110, 0.08, 0.2],
  explosion: ["sawtooth", 110, 22, 0.6, 0.25],
  collected: ["sine", 520, 1560, 0.18, 0.18],
} satisfies Record<string, Tone>;

let audio: AudioContext | undefined;
let voices = 0;
let isMuted = localStorage.getItem(MUTED_KEY) !== null;

/** The switch for the sound. A page has one, which each rematch's view takes over. */
export const muteButton = element("button", { type: "button", className: "mute small", ariaLabel: "Mute" });

function setMuted(muted: boolean): void {
  isMuted = muted;
  muteButton.ariaPressed = String(muted);
  muteButton.textContent = muted ? "Muted" : "Sound";
  if (muted) localStorage.setItem(MUTED_KEY, "");
  else localStorage.removeItem(MUTED_KEY);
}

setMuted(isMuted);
muteButton.onclick = () => setMuted(!isMuted);
addEventListener("keydown", ({ code, repeat }) => {
  if (code === "KeyM" && !repeat && document.activeElement?.matches("body, button, a")) setMuted(!isMuted);
});
// A browser allows sound only once the player has pressed something. A finger counts when it lifts.
for (const type of ["keydown", "mousedown", "touchend"]) addEventListener(type, wakeAudio);

function wakeAudio(): void {
  if (navigator.userActivation?.hasBeenActive === false) return;
  audio ??= new AudioContext();
  void audio.resume();
}

/** What is further from the listener is quieter, and what is to one side is heard from that side. */
function play([type, fromHz, toHz, seconds, volume]: Tone, at: Point, listener: Point): void {
  const nearness = 1 - distance(at, listener) / (1.5 * SIGHT);
  if (isMuted || document.hidden || audio?.state !== "running" || nearness <= 0 || voices >= MAX_VOICES) return;
  const [start, end] = [audio.currentTime, audio.currentTime + seconds];
  const oscillator = new OscillatorNode(audio, { type });
  const fader = new GainNode(audio);
  const panner = new StereoPannerNode(audio, { pan: (at.x - listener.x) / (1.5 * SIGHT) });
  oscillator.frequency.setValueAtTime(fromHz, start).exponentialRampToValueAtTime(toHz, end);
  fader.gain.setValueAtTime(volume * nearness ** 2, start).exponentialRampToValueAtTime(0.001, end);
  oscillator.connect(fader).connect(panner).connect(audio.destination);
  oscillator.onended = () => voices--;
  voices++;
  oscillator.start(start);
  oscillator.stop(end);
}

/** Returns the function to call with each frame that is drawn. */
export function createSound(source: Source): (world: View<Arena>, camera: Point) => void {
  let listener: Point = { x: 0, y: 0 };
  let known = new Set<unknown>();

  source.on("beam", (at) => play(TONES.rail, at, listener), DRAWN);
  for (const name of ["hit", "explosion", "collected"] as const)
    source.on(name, (at) => play(TONES[name], at, listener), DRAWN);

  return (world, camera) => {
    listener = camera;
    // A blaster needs no event: it is heard when its bullet is first drawn. A `key` outlasts the server's confirmation.
    const fresh = [...world.bullets].filter(({ key }) => !known.has(key));
    // A spread shot is three bullets and one sound.
    for (const bullet of new Map(fresh.map((one) => [one.owner, one])).values()) play(TONES.blaster, bullet, camera);
    known = new Set([...world.bullets].map(({ key }) => key));
  };
}
