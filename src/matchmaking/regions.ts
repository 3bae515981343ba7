/** Cloudflare's location hints. Each has one Lobby for each game. */
export const REGIONS = ["wnam", "enam", "sam", "weur", "eeur", "apac", "oc", "afr", "me"] as const;
export type Region = (typeof REGIONS)[number];

/** The name of the worldwide Lobby, which takes players who have waited long from every region. */
export const WORLD = "world";
export type Place = Region | typeof WORLD;

/** Where a request came from, as Cloudflare reports it. Both fields are missing in local development. */
export interface Whereabouts {
  readonly continent?: unknown;
  readonly longitude?: unknown;
}

export function nearestRegion({ continent, longitude }: Whereabouts = {}): Region {
  // An unknown longitude is NaN, which fails each comparison and so picks the busier half of the continent.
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

/** The region that occurs most often. A tie goes to the first. */
export function commonestRegion(regions: readonly Region[]): Region {
  const count = (region: Region): number => regions.filter((other) => other === region).length;
  return [...new Set(regions)].reduce((best, region) => (count(region) > count(best) ? region : best));
}
