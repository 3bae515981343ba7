// The renderer. It fits the canvas, and gives up detail on a device that cannot keep up.
import * as THREE from "three";

/** The share of the screen's pixels, each way, that each level of detail draws. The last has no shadows. */
const DETAIL = [1, 0.75, 0.5, 0.35];
/** A phone that saves power draws 30 frames a second, however little there is to draw. */
const SLOW_FRAME_SECONDS = 1 / 25;
/** Detail drops once slow frames have outweighed quick ones by this long. One hitch counts for a quarter at most. */
const PATIENCE_SECONDS = 1.5;

export class Screen {
  readonly #renderer: THREE.WebGLRenderer;
  #level = 0;
  #slowSeconds = 0;

  constructor(canvas: HTMLCanvasElement) {
    this.#renderer = new THREE.WebGLRenderer({ canvas, antialias: true });
    this.#renderer.shadowMap.enabled = true;
  }

  get aspect(): number {
    const { clientWidth, clientHeight } = this.#renderer.domElement;
    return clientWidth / clientHeight || 1;
  }

  /** `seconds` is the time since the last frame. */
  draw(scene: THREE.Scene, camera: THREE.Camera, seconds: number): void {
    const slowness = seconds > SLOW_FRAME_SECONDS ? Math.min(seconds, PATIENCE_SECONDS / 4) : -seconds;
    this.#slowSeconds = Math.max(0, this.#slowSeconds + slowness);
    if (this.#slowSeconds > PATIENCE_SECONDS && this.#level < DETAIL.length - 1) {
      this.#slowSeconds = 0;
      if (++this.#level === DETAIL.length - 1) scene.traverse((part) => (part.castShadow = false));
    }
    const { clientWidth, clientHeight, width, height } = this.#renderer.domElement;
    const ratio = Math.min(devicePixelRatio, 2) * DETAIL[this.#level]!;
    const [wide, high] = [Math.round(clientWidth * ratio), Math.round(clientHeight * ratio)];
    if (wide !== width || high !== height) this.#renderer.setSize(wide, high, false);
    this.#renderer.render(scene, camera);
  }
}
