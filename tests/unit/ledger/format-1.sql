PRAGMA user_version = 1;
CREATE TABLE runs (run TEXT, place TEXT, file TEXT, began_at REAL, billed_to REAL, ended_at REAL,
  watched_hours REAL, guessed_ends INTEGER);
CREATE TABLE machines (run TEXT, instance_id TEXT, request_id TEXT, node_type TEXT,
  instance_type TEXT, zone TEXT, market TEXT, price_per_hour REAL, began_at REAL, ended_at REAL);
CREATE TABLE charges (run TEXT, day TEXT, node_type TEXT, instance_type TEXT, market TEXT, use TEXT,
  dollars REAL, hours REAL, unpriced_hours REAL, ideal REAL);
CREATE TABLE jobs (run TEXT, session TEXT, job TEXT, runs TEXT, first_seen_at REAL,
  last_seen_at REAL, dollars REAL, hours REAL, unpriced_hours REAL);
CREATE TABLE samples (run TEXT, at REAL, running REAL, pending REAL, demand REAL, unplaced REAL,
  price_per_hour REAL);
CREATE TABLE events (run TEXT, at REAL, event TEXT, node_type TEXT, offering TEXT, instance_id TEXT,
  count INTEGER, message TEXT);
CREATE TABLE failures (run TEXT, at REAL, event TEXT, node_type TEXT, offering TEXT,
  instance_id TEXT, count INTEGER, message TEXT);
INSERT INTO runs VALUES ('a', '', '', 1798844400, 1798848000, NULL, 1, 0);
INSERT INTO machines VALUES ('a', 'i', 'r', 'cpu', '', '', 'spot', 60, 1798844400, NULL);
INSERT INTO charges VALUES ('a', '2027-01-01', 'cpu', '', 'spot', 'busy', 60, 1, 0, 20);
INSERT INTO jobs VALUES ('a', 's', '01', 'Trainer', 1798844400, 1798848000, 60, 1, 0);
