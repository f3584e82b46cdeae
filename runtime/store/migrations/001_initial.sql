-- Times are nanoseconds since the Unix epoch. {{id}} is the dialect's generated key, {{key}} an integer
-- key that needs no index beside its table, {{bytes}} its binary type, and {{sorted}} text that sorts byte by byte.

CREATE TABLE settings (
  name  TEXT PRIMARY KEY,
  value TEXT NOT NULL
);

-- A token's text is never kept.
CREATE TABLE tokens (
  hash        TEXT PRIMARY KEY,
  folded_name {{sorted}} NOT NULL UNIQUE,
  body        TEXT NOT NULL
);

-- A deleted resource stays for a while, so that a pattern made again finds its pairs.
CREATE TABLE resources (
  id          {{id}},
  kind        TEXT   NOT NULL,
  folded_name {{sorted}} NOT NULL,
  name        TEXT   NOT NULL,
  spec        TEXT   NOT NULL,
  state       TEXT   NOT NULL,
  revision    BIGINT NOT NULL,
  deleted_at  BIGINT,
  -- How long its orphaned pairs, and it once deleted, are kept. Zero is for ever.
  retention   BIGINT NOT NULL DEFAULT 2592000000000000,
  -- When a run last saw all of its pairs.
  synced_at   BIGINT NOT NULL DEFAULT 0,
  UNIQUE (kind, folded_name)
);

CREATE TABLE pairs (
  owner_id         BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  kind             TEXT   NOT NULL,
  source_id        TEXT   NOT NULL,
  source_name      TEXT   NOT NULL,
  folded_name      {{sorted}} NOT NULL,
  source_type      TEXT   NOT NULL,
  scope            TEXT   NOT NULL,
  destination_id   TEXT   NOT NULL,
  destination_key  TEXT   NOT NULL,
  folded_key       {{sorted}} NOT NULL,
  destination_type TEXT   NOT NULL,
  query            TEXT   NOT NULL,
  template         TEXT   NOT NULL,
  frozen           BOOLEAN NOT NULL,
  matched_on       TEXT   NOT NULL,
  created_at       BIGINT NOT NULL,
  updated_at       BIGINT NOT NULL,
  orphaned_at      BIGINT,
  -- Null while the pair is kept in sync, as its owner's then holds.
  synced_at        BIGINT,
  PRIMARY KEY (owner_id, kind, source_id),
  UNIQUE (destination_id, scope, kind)
);
CREATE INDEX pairs_by_source ON pairs (source_id);
CREATE INDEX pairs_by_name ON pairs (owner_id, kind, folded_name, source_id, folded_key);
CREATE INDEX pairs_by_path ON pairs (owner_id, folded_name, source_id, folded_key) WHERE kind <> 'tag';
CREATE INDEX pairs_by_key ON pairs (owner_id, kind, folded_key, source_id);
CREATE INDEX pairs_by_type ON pairs (owner_id, kind, source_type, folded_name, source_id, folded_key);
CREATE INDEX pairs_not_synced ON pairs (owner_id, kind, folded_name, source_id) WHERE synced_at IS NOT NULL;

-- folded_name is that of what was changed: a source tag, a resource or a token.
-- The names that an owner's tag pairs have had, packed for searches by masks that no index answers.
CREATE TABLE name_lists (
  id       {{id}},
  owner_id BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  names    {{bytes}} NOT NULL
);
CREATE INDEX name_lists_by_owner ON name_lists (owner_id);

CREATE TABLE audit (
  id          {{id}},
  made_at     BIGINT NOT NULL,
  owner_id    BIGINT NOT NULL,
  kind        TEXT   NOT NULL,
  source_id   TEXT   NOT NULL,
  folded_name {{sorted}} NOT NULL,
  action      TEXT   NOT NULL,
  body        TEXT   NOT NULL
);
CREATE INDEX audit_by_owner ON audit (owner_id, id, action, folded_name, kind);
CREATE INDEX audit_by_name ON audit (folded_name, id);
CREATE INDEX audit_beside_creates ON audit (action, id) WHERE action <> 'create';
CREATE INDEX audit_beside_tags ON audit (id) WHERE kind <> 'tag';

CREATE TABLE change_sets (
  digest     TEXT PRIMARY KEY,
  summary    TEXT   NOT NULL,
  created_at BIGINT NOT NULL
);

-- A row is a plan.Batch.
CREATE TABLE changes (
  digest   TEXT   NOT NULL REFERENCES change_sets (digest) ON DELETE CASCADE,
  position BIGINT NOT NULL,
  batch    {{bytes}} NOT NULL,
  PRIMARY KEY (digest, position)
);

-- A row is a plan.FindingBatch of tags that the set leaves as they are.
CREATE TABLE findings (
  digest   TEXT   NOT NULL REFERENCES change_sets (digest) ON DELETE CASCADE,
  position BIGINT NOT NULL,
  batch    {{bytes}} NOT NULL,
  PRIMARY KEY (digest, position)
);

-- The plans that edit a pattern's task beside making the set.
CREATE TABLE holds (
  digest   TEXT   NOT NULL REFERENCES change_sets (digest) ON DELETE CASCADE,
  nonce    TEXT   NOT NULL,
  caller   TEXT   NOT NULL,
  noted_at BIGINT NOT NULL,
  PRIMARY KEY (digest, nonce)
);

-- Writes to a destination whose outcome is not on record yet.
CREATE TABLE attempts (
  owner_id BIGINT PRIMARY KEY REFERENCES resources (id) ON DELETE CASCADE,
  body     TEXT   NOT NULL,
  batch    {{bytes}} NOT NULL
);

CREATE TABLE pins (
  pin_key    TEXT PRIMARY KEY,
  digest     TEXT   NOT NULL REFERENCES change_sets (digest) ON DELETE CASCADE,
  preview    TEXT   NOT NULL,
  expires_at BIGINT NOT NULL,
  -- The bytes of its preview and of its set count against the caller's allowance.
  caller     TEXT   NOT NULL,
  pinned_at  BIGINT NOT NULL,
  own_bytes  BIGINT NOT NULL,
  set_bytes  BIGINT NOT NULL
);
CREATE INDEX pins_by_digest ON pins (digest);
CREATE INDEX pins_by_caller ON pins (caller, pinned_at, pin_key, digest, own_bytes, set_bytes);

CREATE TABLE units (
  kind      TEXT   NOT NULL,
  id        BIGINT NOT NULL,
  shard     BIGINT NOT NULL,
  epoch     BIGINT NOT NULL,
  polled_at BIGINT NOT NULL DEFAULT 0,
  error     TEXT   NOT NULL DEFAULT '',
  state     TEXT   NOT NULL DEFAULT '{}',
  remarks   TEXT   NOT NULL DEFAULT 'null',
  PRIMARY KEY (kind, id, shard)
);

-- What has been copied belongs to the two tags, whichever pattern pairs them.
CREATE TABLE streams (
  id             {{id}},
  scope          TEXT NOT NULL,
  source_id      TEXT NOT NULL,
  destination_id TEXT NOT NULL,
  -- A destination's ids are often random, whereas tags that are read together have source ids near each other.
  UNIQUE (source_id, scope, destination_id)
);

-- The body is the record. The other columns repeat what lists filter by.
CREATE TABLE progress (
  stream_id     {{key}} REFERENCES streams (id) ON DELETE CASCADE,
  history_start TEXT   NOT NULL,
  state         TEXT   NOT NULL,
  floor_at      BIGINT NOT NULL,
  extra         BIGINT NOT NULL,
  error         TEXT   NOT NULL,
  body          TEXT   NOT NULL
);
CREATE INDEX progress_stopped ON progress (stream_id) WHERE state = 'stopped';
CREATE INDEX progress_off ON progress (stream_id) WHERE state = 'off';
CREATE INDEX progress_extra ON progress (stream_id) WHERE extra > 0;

-- The sums of one shard of a pattern's progress and losses. They hold while its feed has the same basis.
CREATE TABLE summaries (
  owner_id BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  shard    BIGINT NOT NULL,
  shards   BIGINT NOT NULL,
  scope    TEXT   NOT NULL,
  basis    TEXT   NOT NULL,
  rejected BIGINT NOT NULL,
  body     TEXT   NOT NULL,
  PRIMARY KEY (owner_id, shard)
);

-- noted_at is when the row was last written, here and in losses. Its retention counts from there.
CREATE TABLE runs (
  id       {{id}},
  owner_id BIGINT NOT NULL,
  kind     TEXT   NOT NULL,
  shard    BIGINT NOT NULL DEFAULT 0,
  node_id  TEXT   NOT NULL DEFAULT '',
  outcome  TEXT   NOT NULL,
  noted_at BIGINT NOT NULL,
  body     TEXT   NOT NULL
);
CREATE INDEX runs_by_owner ON runs (owner_id, id);
CREATE INDEX runs_by_outcome ON runs (outcome, id);

CREATE TABLE losses (
  stream_id BIGINT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
  reason    TEXT   NOT NULL,
  events    BIGINT NOT NULL,
  first_at  BIGINT NOT NULL,
  last_at   BIGINT NOT NULL,
  sample    TEXT   NOT NULL,
  noted_at  BIGINT NOT NULL,
  PRIMARY KEY (stream_id, reason)
);

-- A view's own copy of its inputs. A stream's blocks never overlap.
CREATE TABLE view_blocks (
  stream_id BIGINT NOT NULL REFERENCES streams (id) ON DELETE CASCADE,
  first_at  BIGINT NOT NULL,
  last_at   BIGINT NOT NULL,
  events    BIGINT NOT NULL,
  body      {{bytes}} NOT NULL,
  PRIMARY KEY (stream_id, first_at)
);

-- The changes to those blocks that the view's matches do not tell of yet.
CREATE TABLE view_edits (
  id        {{id}},
  owner_id  BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  stream_id BIGINT NOT NULL,
  from_at   BIGINT NOT NULL,
  to_at     BIGINT NOT NULL,
  held      BIGINT NOT NULL
);
CREATE INDEX view_edits_by_owner ON view_edits (owner_id, id);

-- What a view selects, and how much of each is published.
CREATE TABLE view_matches (
  owner_id BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  match_id {{sorted}} NOT NULL,
  body     TEXT   NOT NULL,
  PRIMARY KEY (owner_id, match_id)
);

-- The inputs that several of those matches have in common. A row never changes.
CREATE TABLE view_inputs (
  owner_id BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  digest   TEXT   NOT NULL,
  body     TEXT   NOT NULL,
  PRIMARY KEY (owner_id, digest)
);

CREATE TABLE view_reports (
  owner_id BIGINT PRIMARY KEY REFERENCES resources (id) ON DELETE CASCADE,
  body     TEXT   NOT NULL
);

-- Copied events that their destination could have added by itself, such as a Shutdown on PI.
CREATE TABLE lookalikes (
  destination_id TEXT   NOT NULL,
  event_at       BIGINT NOT NULL,
  PRIMARY KEY (destination_id, event_at)
);

-- An incident is published again when its stamp differs from the one last published.
CREATE TABLE incidents (
  id        {{id}},
  task_id   BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  closed_at BIGINT,
  reference TEXT,
  stamp     TEXT   NOT NULL,
  published TEXT   NOT NULL DEFAULT '',
  -- Null if it concerns every shard. If there are several, parts then has how far each has got, and body their sum.
  shard     BIGINT,
  parts     TEXT   NOT NULL DEFAULT '{}',
  body      TEXT   NOT NULL,
  UNIQUE (task_id, reference)
);
CREATE INDEX incidents_by_closing ON incidents (task_id, closed_at);

-- A browser's sign-in to the console. As with a token, only the hash of its secret is kept.
CREATE TABLE sessions (
  hash       TEXT PRIMARY KEY,
  token_hash TEXT   NOT NULL REFERENCES tokens (hash) ON DELETE CASCADE,
  expires_at BIGINT NOT NULL
);

-- A row is a plan.FindingBatch of the tags that an owner's last run left as they were.
CREATE TABLE leftovers (
  owner_id BIGINT NOT NULL REFERENCES resources (id) ON DELETE CASCADE,
  position BIGINT NOT NULL,
  batch    {{bytes}} NOT NULL,
  PRIMARY KEY (owner_id, position)
);

-- The values that each save of progress recorded, until they are added to the pulses.
CREATE TABLE moves (
  owner_id BIGINT NOT NULL,
  made_at  BIGINT NOT NULL,
  moved    BIGINT NOT NULL
);

-- Throughput and lag in steps of several lengths. Owner 0 is all tasks and views together.
-- peak is the most moved in one of the finest steps, and filled is in thousandths. It and lag are -1 where none was seen.
CREATE TABLE pulses (
  step      BIGINT NOT NULL,
  owner_id  BIGINT NOT NULL,
  starts_at BIGINT NOT NULL,
  moved     BIGINT NOT NULL,
  peak      BIGINT NOT NULL,
  lag       BIGINT NOT NULL,
  filled    BIGINT NOT NULL,
  PRIMARY KEY (step, owner_id, starts_at)
);

-- An endpoint's requests in the last of the finest steps in which it had any.
CREATE TABLE contacts (
  owner_id  BIGINT PRIMARY KEY REFERENCES resources (id) ON DELETE CASCADE,
  noted_at  BIGINT NOT NULL,
  answered  BIGINT NOT NULL,
  throttled BIGINT NOT NULL,
  failed    BIGINT NOT NULL
);

-- The tables from here on are empty unless several runtimes share the store.

-- A node's id is new at each start. seen_at is by the database's clock.
CREATE TABLE nodes (
  name    TEXT PRIMARY KEY,
  id      TEXT   NOT NULL,
  leaving BOOLEAN NOT NULL,
  lost    BOOLEAN NOT NULL,
  seen_at BIGINT NOT NULL,
  body    TEXT   NOT NULL
);

-- Each change to the work raises asked, and the dispatcher raises settled once it has followed.
CREATE TABLE dispatch (
  id      BIGINT PRIMARY KEY,
  asked   BIGINT NOT NULL,
  settled BIGINT NOT NULL,
  node_id TEXT   NOT NULL,
  term    BIGINT NOT NULL
);

-- Only the node that is named here can start the unit.
CREATE TABLE placements (
  kind     TEXT   NOT NULL,
  id       BIGINT NOT NULL,
  shard    BIGINT NOT NULL,
  shards   BIGINT NOT NULL,
  node_id  TEXT   NOT NULL,
  ticket   TEXT   NOT NULL,
  version  TEXT   NOT NULL,
  stopping BOOLEAN NOT NULL,
  PRIMARY KEY (kind, id, shard)
);

CREATE TABLE locks (
  name    TEXT PRIMARY KEY,
  node_id TEXT NOT NULL,
  token   TEXT NOT NULL,
  done    TEXT NOT NULL
);

-- How the nodes have divided an endpoint's limits.
CREATE TABLE allotments (
  endpoint TEXT PRIMARY KEY,
  revision BIGINT NOT NULL,
  body     TEXT   NOT NULL
);

-- The refusals of a login, under a keyed hash of it.
CREATE TABLE refusals (
  login TEXT PRIMARY KEY,
  body  TEXT NOT NULL
);

-- A request that one node has another carry out. It and its reply are encrypted.
CREATE TABLE calls (
  id        TEXT PRIMARY KEY,
  caller_id TEXT NOT NULL,
  done      TEXT NOT NULL,
  request   {{bytes}},
  reply     {{bytes}}
);
