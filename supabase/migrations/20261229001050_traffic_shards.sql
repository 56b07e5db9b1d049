-- The people whom splits reach, and a column for the daily counts' new primary key. The defaults
-- are constants, so the table is not rewritten.

alter table public.sl_traffic
  add column if not exists beyond_picks bigint not null default 0,
  add column if not exists shard bigint not null default 0;
