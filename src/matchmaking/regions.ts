/** Cloudflare's location hints. Each has one Lobby for each game. */
export const REGIONS = ["wnam", "enam", "sam", "weur", "eeur", "apac", "oc", "afr", "me"] as const;
export type Region = (typeof REGIONS)[number];

/** The Lobby that takes, from every region, the players who have waited long. */
export const WORLD = "world";
export type Place = Region | typeof WORLD;

/** What Cloudflare says of a request's origin. It says nothing in local development. */
export interface Whereabouts {
  readonly continent?: unknown;
  readonly longitude?: unknown;
}

export function nearestRegion({ continent, longitude }: Whereabouts = {}): Region {
  // NaN when unknown, which falls to the busier half of each continent.
  const east = Number(longitude ?? Number.NaN);
  switch (continent) {
    case "NA":
      return east < -100 ? "wnam" : "enam";
    case "SA":
      return "sam";
    case "EU":
      return east > 15 ? "eeur" : "weur";
    case "AS":
      return east < 63 ? "me" : "apac";
    case "OC":
      return "oc";
    case "AF":
      return "afr";
    default:
      return "enam";
  }
}

/** Where most of these players are. A tie goes to the first. */
export function commonestRegion(regions: readonly Region[]): Region {
  const count = (region: Region): number => regions.filter((other) => other === region).length;
  return [...new Set(regions)].reduce((best, region) => (count(region) > count(best) ? region : best));
}
