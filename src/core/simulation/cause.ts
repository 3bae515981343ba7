export const NO_SEAT = -1;
export const EVERY_SEAT = -2;

/** The seat whose client predicts the running hook, and the tick of the input that caused it. */
export interface Cause {
  readonly seat: number;
  readonly origin: number;
}
