import type { ValueField } from "../core/schema/fields.ts";
import { t } from "../core/schema/t.ts";
import { objectAt } from "./declaration-errors.ts";
import { type Build, type Instance, sharedInstance } from "./instances.ts";
import type { FieldRanges, Space, SpaceTypes } from "./types.ts";

/** A space with what only the binding uses. */
export interface LoadedSpace<T extends SpaceTypes = SpaceTypes> extends Space<T> {
  instance(): Instance;
}

type Scalar = ValueField<number>;

/** Rapier turns a body by well under a turn in a step, and this is a turn in each tick at 30 a second. */
const MAX_RADIANS_A_SECOND = 200;
const RADIANS_A_SECOND_STEP = 1 / 256;

export function makeSpace<T extends SpaceTypes>(
  dimensions: 2 | 3,
  build: Build,
  fields: (length: Scalar, speed: Scalar, turning: Scalar) => T["fields"],
): Space<T> {
  const instance = sharedInstance(build);
  const space: LoadedSpace<T> = {
    dimensions,
    instance,
    fields: (ranges: FieldRanges = {}) => {
      objectAt("the argument of space.fields", ranges, ["extent", "maxSpeed", "step"]);
      const { extent = 1000, maxSpeed = 200, step = 1 / 1024 } = ranges;
      return fields(
        t.fixed(-extent, extent, step),
        t.fixed(-maxSpeed, maxSpeed, 4 * step),
        t.fixed(-MAX_RADIANS_A_SECOND, MAX_RADIANS_A_SECOND, RADIANS_A_SECOND_STEP),
      );
    },
  };
  return space;
}
