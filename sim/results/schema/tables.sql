-- The tables of a results database. A figure that was not modelled is NULL.
-- Every table whose rows belong to a run has a run_id column: that is how runs are copied between databases.

CREATE TABLE runs (
  run_id INTEGER PRIMARY KEY,
  workload TEXT NOT NULL,
  gpu TEXT NOT NULL,
  status TEXT NOT NULL,  -- running, ok, failed, fault, deadlock, budget, interrupted or error
  exit_status INTEGER,
  message TEXT,
  host_seconds REAL,
  parallel_seconds REAL,  -- of those, in work that threads can share
  instructions_per_second REAL,  -- simulated warp instructions per host second
  started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ', 'now')),
  arguments TEXT,
  options TEXT,  -- those that change results
  version TEXT,
  build_hash TEXT,
  config_hash TEXT,
  input_hash TEXT,  -- NULL if the workload was edited while it was being opened
  total_ns REAL,  -- simulated time, from the first call to the last
  kernel_ns REAL,
  copy_ns REAL,
  overlap_ns REAL
);

CREATE TABLE run_config (
  run_id INTEGER NOT NULL,
  key TEXT NOT NULL,
  value NUMERIC,  -- sizes are in bytes
  PRIMARY KEY (run_id, key)
) WITHOUT ROWID;

-- The limits that a run was given; 0 for none.
CREATE TABLE budgets (
  run_id INTEGER PRIMARY KEY,
  max_cycles INTEGER NOT NULL,
  max_seconds REAL NOT NULL
);

-- The files that a program read or looked for. A sweep reuses the run only while they are all the same.
CREATE TABLE run_files (
  run_id INTEGER NOT NULL,
  path TEXT NOT NULL,  -- * stands for files that are not known
  state TEXT,  -- a hash of the contents, or a word such as absent; NULL if it cannot be checked
  node TEXT,  -- for a file of a Slurm node's own system, which no other host can check
  PRIMARY KEY (run_id, path)
) WITHOUT ROWID;

CREATE TABLE kernel_results (
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  kernel TEXT NOT NULL,  -- demangled, without parameters
  cycles INTEGER,
  time_ns REAL,
  warp_instructions INTEGER,
  thread_instructions INTEGER,
  ipc REAL,
  l1_hit_rate REAL,
  l2_hit_rate REAL,
  dram_bandwidth_gbs REAL,
  occupancy REAL,  -- achieved
  theoretical_occupancy REAL,
  occupancy_limiter TEXT,
  bottleneck TEXT,
  explanation TEXT,
  symbol TEXT NOT NULL,  -- as the module spells it
  grid_x INTEGER, grid_y INTEGER, grid_z INTEGER,
  block_x INTEGER, block_y INTEGER, block_z INTEGER,
  cluster_blocks INTEGER,
  registers INTEGER,
  shared_bytes INTEGER,
  blocks_per_sm INTEGER,
  client INTEGER,
  device INTEGER,
  stream INTEGER,
  start_ns REAL,
  end_ns REAL,
  estimated INTEGER,  -- 1 if extrapolated from a sample
  module_id TEXT,
  listing_id TEXT,
  code TEXT,  -- what ran: machine, ptx or trace
  nvtx_range TEXT,  -- of a capture: the open ranges, outermost first, with "/" between them
  PRIMARY KEY (run_id, launch)
) WITHOUT ROWID;

CREATE TABLE counters (
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  name TEXT NOT NULL,
  value NUMERIC,
  PRIMARY KEY (run_id, launch, name)
) WITHOUT ROWID;

-- With --by-unit, each SM's, L2 slice's and DRAM channel's part of the counters. A counter that is 0 has no row.
CREATE TABLE unit_counters (
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  unit TEXT NOT NULL,  -- sm, slice or channel
  number INTEGER NOT NULL,
  name TEXT NOT NULL,
  value INTEGER NOT NULL,
  PRIMARY KEY (run_id, launch, name, unit, number)
) WITHOUT ROWID;

-- A launch cut into at most 65 intervals. Each figure is the share of the whole GPU's capacity that it used in one.
CREATE TABLE samples (
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  start_ns REAL NOT NULL,
  end_ns REAL NOT NULL,
  sm_active REAL, sm_occupancy REAL,
  issue REAL, fp32 REAL, fp64 REAL, fp16 REAL, tensor REAL, l1_bandwidth REAL, l2_bandwidth REAL, dram_bandwidth REAL,
  PRIMARY KEY (run_id, launch, start_ns)
) WITHOUT ROWID;

CREATE TABLE metrics (
  name TEXT PRIMARY KEY,
  unit TEXT NOT NULL,
  kind TEXT NOT NULL,  -- gauge or counter
  meaning TEXT NOT NULL,
  ncu_name TEXT
) WITHOUT ROWID;

CREATE TABLE copies (
  run_id INTEGER NOT NULL,
  copy INTEGER NOT NULL,
  kind TEXT NOT NULL,
  bytes INTEGER NOT NULL,
  pinned INTEGER NOT NULL,
  client INTEGER,
  device INTEGER,
  stream INTEGER,
  start_ns REAL,
  end_ns REAL,
  PRIMARY KEY (run_id, copy)
) WITHOUT ROWID;

-- The workloads of a run that shared the GPU, each beside a run of its own.
CREATE TABLE clients (
  run_id INTEGER NOT NULL,
  client INTEGER NOT NULL,
  workload TEXT NOT NULL,
  sharing TEXT NOT NULL,  -- time or mps
  sm_percent REAL,
  time_ns REAL NOT NULL,  -- until its last kernel or copy ended
  alone_ns REAL NOT NULL,  -- the same with the whole GPU to itself
  slowdown REAL,
  PRIMARY KEY (run_id, client)
) WITHOUT ROWID;

CREATE TABLE warnings (
  run_id INTEGER NOT NULL,
  message TEXT NOT NULL,
  count INTEGER NOT NULL,
  PRIMARY KEY (run_id, message)
) WITHOUT ROWID;

-- Modules and listings are named by a hash of their contents, so launches and runs share them.
CREATE TABLE modules (
  module_id TEXT PRIMARY KEY,
  name TEXT NOT NULL,
  ptx TEXT NOT NULL
);

-- A kernel's machine-like instructions.
CREATE TABLE sites (
  listing_id TEXT NOT NULL,
  site INTEGER NOT NULL,
  opcode TEXT NOT NULL,
  class TEXT NOT NULL,
  text TEXT NOT NULL,  -- the line of PTX or of the trace
  line INTEGER,
  source_file TEXT,
  source_line INTEGER,
  PRIMARY KEY (listing_id, site)
) WITHOUT ROWID;

-- The source lines of a run's sites and a few around each, as they were when it ran.
CREATE TABLE source_lines (
  run_id INTEGER NOT NULL,
  file TEXT NOT NULL,
  line INTEGER NOT NULL,  -- 0, with no text, for a file that was missing or had changed since it was compiled
  text TEXT NOT NULL,
  PRIMARY KEY (run_id, file, line)
) WITHOUT ROWID;

-- What each site cost in one launch. Sites that never issued have no row.
CREATE TABLE site_stats (
  run_id INTEGER NOT NULL,
  launch INTEGER NOT NULL,
  site INTEGER NOT NULL,
  issued INTEGER NOT NULL,
  lanes INTEGER NOT NULL,
  requests INTEGER NOT NULL,
  sectors INTEGER NOT NULL,
  ideal_sectors INTEGER NOT NULL,
  bank_conflicts INTEGER NOT NULL,
  stall_cycles INTEGER NOT NULL,
  top_stall TEXT,
  @STALL_COLUMNS@,
  PRIMARY KEY (run_id, launch, site)
) WITHOUT ROWID;

CREATE TABLE sweeps (
  sweep_id INTEGER PRIMARY KEY,  -- the highest is the one that ran last
  sweep TEXT NOT NULL UNIQUE,
  points INTEGER NOT NULL,
  file TEXT NOT NULL,
  definition TEXT NOT NULL  -- the file's text
);

-- A run can be a point of several sweeps.
CREATE TABLE sweep_points (
  sweep TEXT NOT NULL,
  point INTEGER NOT NULL,
  run_id INTEGER NOT NULL,
  settings TEXT NOT NULL,  -- its place on each axis
  baseline INTEGER NOT NULL,  -- the point that its speed-up is measured against
  PRIMARY KEY (sweep, point)
) WITHOUT ROWID;

-- Those that have not run yet too, so that a mean can tell when one is missing.
CREATE TABLE sweep_workloads (
  sweep TEXT NOT NULL,
  workload TEXT NOT NULL,
  PRIMARY KEY (sweep, workload)
) WITHOUT ROWID;

-- For the view dcgm, which looks for the launches and copies in each interval of a run.
CREATE INDEX launches_in_time ON kernel_results (run_id, device, end_ns, start_ns, time_ns);
CREATE INDEX copies_in_time ON copies (run_id, device, kind, end_ns, start_ns, bytes);

CREATE INDEX runs_by_hash ON runs (config_hash, input_hash);
