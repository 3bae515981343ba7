// How strictly a value is packed. This file imports nothing, which lets esbuild inline its constants.

/** State: numbers are clamped, and nothing may be missing. */
export const STATE = 0;
/** Events and timers: as state, but a field with a default may be left out. */
export const PAYLOAD = 1;
/** Commands and options: nothing is clamped or ignored. */
export const STRICT = 2;
/** Inputs: as a payload, but a number that is not finite is neutral, since devices produce them. */
export const INPUT = 3;
/** As an input, but a stick is not yet limited to length 1, so that one axis can change without the other. */
export const RAW_INPUT = 4;
export type Leniency = typeof STATE | typeof PAYLOAD | typeof STRICT | typeof INPUT | typeof RAW_INPUT;
