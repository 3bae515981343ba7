// When a change counts as a jump, and so is not smoothed even though no rule called `teleport`.

/**
 * A change in one tick from rest is a jump if it is over this many units, or over
 * this share of the field's range.
 */
export const JUMP_UNITS = 150;
export const JUMP_SHARE_OF_RANGE = 0.1;
/** Something that is already fast may go this much faster without it counting as a jump. */
export const JUMP_SPEED_FACTOR = 4;
