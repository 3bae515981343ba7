-- The topics and the lengths are those of `question` in game.ts, so a row that no match could hold is refused here.
CREATE TABLE questions (
  topic TEXT NOT NULL CHECK (topic IN ('animals', 'space', 'world', 'food', 'science')),
  text TEXT PRIMARY KEY CHECK (length(text) <= 140),
  answer TEXT NOT NULL CHECK (length(answer) <= 40),
  wrong1 TEXT NOT NULL CHECK (length(wrong1) <= 40),
  wrong2 TEXT NOT NULL CHECK (length(wrong2) <= 40),
  wrong3 TEXT NOT NULL CHECK (length(wrong3) <= 40)
);

-- A player's balance is the sum of their payments. A purchase is a negative one that names its hat.
CREATE TABLE payments (
  -- The id of the call that made it.
  id TEXT PRIMARY KEY,
  player TEXT NOT NULL,
  coins INTEGER NOT NULL,
  hat TEXT,
  -- Nobody pays for a hat twice. Rewards have no hat, and nulls never conflict.
  UNIQUE (player, hat)
);

-- The hat that each player has on.
CREATE TABLE outfits (
  player TEXT PRIMARY KEY,
  hat TEXT NOT NULL
);
