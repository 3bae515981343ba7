INSERT INTO questions (topic, text, answer, wrong1, wrong2, wrong3) VALUES
  ('animals', 'How many hearts does an octopus have?', '3', '1', '2', '8'),
  ('animals', 'Which animal leaves cube-shaped droppings?', 'Wombat', 'Armadillo', 'Sloth', 'Tapir'),
  ('animals', 'What is a group of flamingos called?', 'A flamboyance', 'A blush', 'A parliament', 'A tango'),
  ('animals', 'What colour is a polar bear''s skin?', 'Black', 'Blue', 'Pink', 'White'),
  ('animals', 'In which of these does the male get pregnant?', 'Seahorse', 'Clownfish', 'Penguin', 'Platypus'),
  ('animals', 'Which bird can fly backwards?', 'Hummingbird', 'Albatross', 'Puffin', 'Swift'),
  ('animals', 'Which animal has fingerprints much like ours?', 'Koala', 'Beaver', 'Otter', 'Panda'),
  ('animals', 'With what does a butterfly taste the leaf that it lands on?', 'Its feet', 'Its eyes', 'Its knees', 'Its wings'),
  ('animals', 'How many bones are in a giraffe''s neck?', '7', '14', '21', '32'),
  ('animals', 'What is a narwhal''s tusk?', 'A tooth', 'A bone', 'A horn', 'Matted hair'),
  ('animals', 'Which of these mammals lays eggs?', 'Echidna', 'Aardvark', 'Hedgehog', 'Pangolin'),
  ('animals', 'What colour is a horseshoe crab''s blood?', 'Blue', 'Green', 'Red', 'Yellow');

INSERT INTO questions (topic, text, answer, wrong1, wrong2, wrong3) VALUES
  ('space', 'Which planet is the hottest?', 'Venus', 'Jupiter', 'Mars', 'Mercury'),
  ('space', 'About how long does sunlight take to reach the Earth?', '8 minutes', '8 seconds', '8 hours', '8 days'),
  ('space', 'Which planet rolls around the Sun on its side?', 'Uranus', 'Mars', 'Neptune', 'Saturn'),
  ('space', 'Which sport did Alan Shepard play on the Moon?', 'Golf', 'Baseball', 'Bowling', 'Tennis'),
  ('space', 'What colour is the glow around a sunset on Mars?', 'Blue', 'Green', 'Orange', 'Purple'),
  ('space', 'Which planet is less dense than water?', 'Saturn', 'Jupiter', 'Mercury', 'Neptune'),
  ('space', 'Which is the largest moon in the Solar System?', 'Ganymede', 'Europa', 'The Moon', 'Titan'),
  ('space', 'How many people walked on the Moon in the Apollo missions?', '12', '2', '6', '24'),
  ('space', 'Where is the giant volcano Olympus Mons?', 'Mars', 'Io', 'The Moon', 'Venus'),
  ('space', 'Which planet has the shortest day?', 'Jupiter', 'Earth', 'Mars', 'Mercury'),
  ('space', 'The moons of Uranus are mostly named after characters by whom?', 'Shakespeare', 'Dickens', 'Homer', 'Tolkien'),
  ('space', 'Which animals first flew around the Moon, along with some flies and worms?', 'Tortoises', 'Cats', 'Dogs', 'Monkeys');

INSERT INTO questions (topic, text, answer, wrong1, wrong2, wrong3) VALUES
  ('world', 'Which country''s flag is not a rectangle or a square?', 'Nepal', 'Bhutan', 'Qatar', 'Switzerland'),
  ('world', 'What is Scotland''s national animal?', 'Unicorn', 'Golden eagle', 'Highland cow', 'Red deer'),
  ('world', 'What is the capital of Australia?', 'Canberra', 'Melbourne', 'Perth', 'Sydney'),
  ('world', 'Which is the largest desert on Earth?', 'Antarctica', 'Arabian', 'Gobi', 'Sahara'),
  ('world', 'Which country has the longest coastline?', 'Canada', 'Australia', 'Chile', 'Russia'),
  ('world', 'Which country lies wholly inside South Africa?', 'Lesotho', 'Botswana', 'Eswatini', 'Malawi'),
  ('world', 'Which city stands in both Europe and Asia?', 'Istanbul', 'Athens', 'Cairo', 'Tehran'),
  ('world', 'Which animals gave the Canary Islands their name?', 'Dogs', 'Birds', 'Goats', 'Lizards'),
  ('world', 'Which is the deepest lake in the world?', 'Baikal', 'Superior', 'Titicaca', 'Victoria'),
  ('world', 'Which sea has no coast?', 'Sargasso Sea', 'Coral Sea', 'Ross Sea', 'Tasman Sea'),
  ('world', 'With which country does France have its longest border?', 'Brazil', 'Belgium', 'Germany', 'Spain'),
  ('world', 'Easter Island is part of which country?', 'Chile', 'Ecuador', 'New Zealand', 'Peru');

INSERT INTO questions (topic, text, answer, wrong1, wrong2, wrong3) VALUES
  ('food', 'To a botanist, which of these is a berry?', 'Banana', 'Blackberry', 'Raspberry', 'Strawberry'),
  ('food', 'Saffron comes from which flower?', 'Crocus', 'Marigold', 'Poppy', 'Tulip'),
  ('food', 'In which country was Hawaiian pizza invented?', 'Canada', 'Australia', 'Italy', 'United States'),
  ('food', 'Vanilla is the pod of what kind of plant?', 'An orchid', 'A cactus', 'A fern', 'A palm'),
  ('food', 'Where do peanuts ripen?', 'Underground', 'In cones', 'On trees', 'Under water'),
  ('food', 'What does the name of the pasta farfalle mean?', 'Butterflies', 'Little ears', 'Ribbons', 'Shells'),
  ('food', 'Which nut is marzipan made from?', 'Almond', 'Cashew', 'Hazelnut', 'Walnut'),
  ('food', 'What does the Scoville scale measure?', 'The heat of chillies', 'The age of cheese', 'The fizz of drinks', 'The sweetness of fruit'),
  ('food', 'Where were potatoes first farmed?', 'The Andes', 'China', 'Ireland', 'The Nile valley'),
  ('food', 'What is tahini made from?', 'Sesame seeds', 'Chickpeas', 'Olives', 'Pine nuts'),
  ('food', 'In which country was Caesar salad invented?', 'Mexico', 'France', 'Greece', 'Italy'),
  ('food', 'Which milk makes Roquefort cheese?', 'Sheep''s', 'Buffalo''s', 'Cow''s', 'Goat''s');

INSERT INTO questions (topic, text, answer, wrong1, wrong2, wrong3) VALUES
  ('science', 'Which metal can melt in your hand?', 'Gallium', 'Lead', 'Tin', 'Zinc'),
  ('science', 'At what temperature do Celsius and Fahrenheit agree?', '-40', '0', '32', '100'),
  ('science', 'Which gas makes up most of the air?', 'Nitrogen', 'Argon', 'Carbon dioxide', 'Oxygen'),
  ('science', 'Where is the smallest bone in your body?', 'In your ear', 'In your nose', 'In your toe', 'In your wrist'),
  ('science', 'Which element has the symbol W?', 'Tungsten', 'Tin', 'Titanium', 'Xenon'),
  ('science', 'Through which of these does sound travel fastest?', 'Steel', 'Air', 'A vacuum', 'Water'),
  ('science', 'How many zeros does a googol have?', '100', '10', '1000', '1000000'),
  ('science', 'Which insect was taped into a computer''s logbook in 1947, as an actual bug?', 'A moth', 'A beetle', 'A cockroach', 'A wasp'),
  ('science', 'How many people make it more likely than not that two share a birthday?', '23', '57', '183', '366'),
  ('science', 'What was bubble wrap first meant to be?', 'Wallpaper', 'A mattress', 'A raincoat', 'A toy'),
  ('science', 'Which is the largest organ of the human body?', 'Skin', 'Brain', 'Liver', 'Lungs'),
  ('science', 'What do the spots on a six-sided die add up to?', '21', '18', '20', '24');
