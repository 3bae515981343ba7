-- `npm start` applies each new file of this folder to the local database, and `npm run migrate` to the deployed one.
CREATE TABLE words (word TEXT PRIMARY KEY CHECK (length(word) BETWEEN 1 AND 12 AND word NOT GLOB '*[^A-Z]*'));

INSERT INTO words VALUES
  ('BALLOON'), ('BICYCLE'), ('BLANKET'), ('CANDLE'), ('DOLPHIN'), ('GARDEN'), ('ISLAND'), ('KITCHEN'),
  ('LANTERN'), ('MOUNTAIN'), ('ORANGE'), ('PENCIL'), ('RAINBOW'), ('THUNDER'), ('UMBRELLA'), ('WINDOW');

-- One row for each payment. `id` is the id of the call that made it.
CREATE TABLE rewards (id TEXT PRIMARY KEY, player TEXT NOT NULL, coins INTEGER NOT NULL);
CREATE INDEX rewards_by_player ON rewards (player);
