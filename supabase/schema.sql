-- The database as it stands today, by feature. supabase/migrations holds the history, and is
-- what `semantic-loop migrate` applies.
--
-- To change the database, add a migration and make the same change here. A test builds one
-- database from each and fails on any difference. Column order counts, and so does the text of
-- a function's body, with its comments.
--
-- Sections: shared helpers, items, outcomes, picks, events, lives, jobs, contexts, routing, signals,
-- corrections to routing, breeding, platforms, reports, keys, curation, the change log, alerts,
-- backups, compatibility RPCs.
--
-- Conventions:
-- * A function whose name ends in a version is an RPC that the application calls. It takes one
--   jsonb object and returns one JSON value, so a call is one transaction and PostgREST's row cap
--   never applies. A change to its contract is a new version, so that old and new code can
--   overlap during a deploy.
-- * A call whose connection dropped is sent again, so each of those RPCs must be idempotent.
-- * Every `update` and `delete` has a `where`: Supabase's API refuses one that has none.
-- * Errors that a caller can mend are raised as SQLSTATE PT<HTTP status>.
-- * A `seq` column gives the order of insertion, and breaks ties.
-- * Each section ends with `sl_secure`, which sets its grants and row-level security.


-- =================================================================================================
-- Shared helpers
-- =================================================================================================

create schema if not exists extensions;
create extension if not exists vector with schema extensions;

set search_path = public, extensions;

-- Supabase has these roles. Elsewhere they are made if we may, and done without if not.
do $$
declare
  v_role text;
begin
  foreach v_role in array array['anon', 'authenticated', 'service_role'] loop
    continue when to_regrole(v_role) is not null;
    begin
      execute format('create role %I nologin %s', v_role,
                     case v_role when 'service_role' then 'bypassrls' end);
    exception when insufficient_privilege or duplicate_object or unique_violation then
      null;
    end;
  end loop;
  if to_regrole('service_role') is not null then
    grant usage on schema public, extensions to service_role;
  end if;
end $$;

-- Open these tables, views and functions to service_role and to no one else, and turn on row-level
-- security. Both the revoke and the grant are needed: older Supabase projects grant new objects to
-- every role, and newer ones to none.
create function sl_secure(p_tables text[], p_functions text[]) returns void
language plpgsql set search_path = public, pg_temp as $$
declare
  v_object record;
  v_outsiders text := (
    select concat_ws(', ', 'public', to_regrole('anon'), to_regrole('authenticated')));
begin
  for v_object in
    select 'table' as type, c.oid::regclass::text as name, c.relkind = 'r' as has_rows,
           'select, insert, update, delete' as rights
    from pg_class c where c.oid = any (p_tables::regclass[])
    union all
    select 'sequence', s.oid::regclass::text, false, 'usage, select, update'
    from pg_depend d join pg_class s on s.oid = d.objid and s.relkind = 'S'
    where d.refobjid = any (p_tables::regclass[])
    union all
    select 'function', f::regprocedure::text, false, 'execute'
    from unnest(p_functions::regproc[]) f
  loop
    if v_object.has_rows then
      execute format('alter table %s enable row level security', v_object.name);
    end if;
    execute format('revoke all on %s %s from %s', v_object.type, v_object.name, v_outsiders);
    if to_regrole('service_role') is not null then
      execute format('grant %s on %s %s to service_role',
                     v_object.rights, v_object.type, v_object.name);
    end if;
  end loop;
end $$;

-- A JSON array of strings as text[]. Null gives the empty array. Here and in the other functions of
-- the hot paths, plpgsql is chosen because it keeps its plans.
create function sl_texts(p_array jsonb) returns text[]
language plpgsql immutable set search_path = public, pg_temp as $$
begin
  if coalesce(p_array in ('null', '[]'), true) then
    return '{}';
  end if;
  return array(select jsonb_array_elements_text(p_array));
end $$;

-- The migrations that `migrate` or the Supabase CLI has applied, oldest first. It runs as its
-- owner, because their histories lie outside the schemas that the API exposes.
create function sl_list_schema_versions_v1(p jsonb) returns jsonb
language plpgsql stable security definer set search_path = public, pg_temp as $$
declare
  v_versions text[] := '{}';
begin
  if to_regclass('supabase_migrations.semantic_loop') is not null then
    v_versions := array(select version from supabase_migrations.semantic_loop);
  end if;
  if to_regclass('supabase_migrations.schema_migrations') is not null then
    v_versions := v_versions || array(select version from supabase_migrations.schema_migrations);
  end if;
  return to_jsonb(array(select distinct unnest(v_versions) order by 1));
end $$;

select sl_secure('{}', '{sl_secure, sl_texts, sl_list_schema_versions_v1}');


-- =================================================================================================
-- Items
-- =================================================================================================

-- One way to say a thing: an arm of the bandit. Items of one tribe and kind form a pool.
create table semantic_items (
  id text primary key,
  tribe text not null,  -- The audience.
  kind text not null,  -- The type of text, such as a hook or a prompt.
  content text not null,
  embedding vector,  -- Of any dimension. Null if the item has none.
  metadata jsonb not null default '{}',
  created_at timestamptz not null default now(),
  updated_at timestamptz not null default now(),
  archived_at timestamptz,  -- Null while the item is in service.
  embedding_model text,  -- If null, any model of the same dimension is taken to match.
  embedding_space text generated always as (  -- 'dimensions:model'
    vector_dims(embedding)::text || ':' || coalesce(embedding_model, '')) stored,
  terms text[] not null default '{}'  -- The content's keywords, for a search with no vector.
);
-- An exact scan then reads no TOAST table.
alter table semantic_items alter column embedding set storage main;

create index sl_items_by_pool on semantic_items (tribe, kind) include (archived_at);
create index sl_items_by_space on semantic_items (embedding_space, tribe)
  where embedding_space is not null;
create index sl_items_by_term on semantic_items using gin (terms);
-- Pages follow code points, as Python does, whatever the database's collation.
create index sl_items_by_page on semantic_items (id collate "C");

-- HNSW needs a fixed dimension, so each common one has an index of its own, empty until used.
-- Any other size is scanned exactly.
create index sl_items_by_vector_256 on semantic_items
  using hnsw ((embedding::vector(256)) vector_cosine_ops) where vector_dims(embedding) = 256;
create index sl_items_by_vector_384 on semantic_items
  using hnsw ((embedding::vector(384)) vector_cosine_ops) where vector_dims(embedding) = 384;
create index sl_items_by_vector_512 on semantic_items
  using hnsw ((embedding::vector(512)) vector_cosine_ops) where vector_dims(embedding) = 512;
create index sl_items_by_vector_768 on semantic_items
  using hnsw ((embedding::vector(768)) vector_cosine_ops) where vector_dims(embedding) = 768;
create index sl_items_by_vector_1024 on semantic_items
  using hnsw ((embedding::vector(1024)) vector_cosine_ops) where vector_dims(embedding) = 1024;
create index sl_items_by_vector_1536 on semantic_items
  using hnsw ((embedding::vector(1536)) vector_cosine_ops) where vector_dims(embedding) = 1536;
create index sl_items_by_vector_3072 on semantic_items
  using hnsw ((embedding::halfvec(3072)) halfvec_cosine_ops) where vector_dims(embedding) = 3072;

-- Each item's summary: the running sums of its counted outcomes, and its prior. This row changes
-- with every outcome, so it is kept apart from the vector, whose index is slow to update.
create table semantic_item_scores (
  item_id text primary key references semantic_items on delete cascade,
  attempts integer not null default 0,  -- The number of counted outcomes.
  score_sum double precision not null default 0,  -- Of final scores, with exponential decay.
  score_avg double precision not null default 0,  -- score_sum over the plain or decayed count.
  critic_avg double precision not null default 0,  -- This and the next are plain means.
  engagement_avg double precision not null default 0,
  last_score double precision,  -- These four are of the outcome that occurred last.
  last_critic_score double precision,
  last_engagement_score double precision,
  last_outcome_at timestamptz,
  updated_at timestamptz not null default now(),
  tribe text not null,  -- These three are copied from the item, to be indexed with the summary.
  kind text not null,
  archived_at timestamptz,
  seq bigint generated by default as identity,
  evidence jsonb not null default '{}',  -- Sufficient statistics: its outcomes' evidence, summed.
  standing double precision,  -- A lower bound on its rate, for shortlists. Null until it is tried.
  appeal double precision not null default 0,  -- The prior log-mean, predicted from its text.
  head_start double precision,  -- A bred item's prior log-mean: its parent's estimate at its birth.
  merged_at bigint not null default 0,  -- The period as of which its old cells have been merged.
  revision bigint not null default 1,  -- Counts its changes, so that `learn` can tell how much is new.
  has_life boolean not null default false,  -- Whether any of the next four is set.
  single_use boolean not null default false,
  starts_at timestamptz,
  ends_at timestamptz,
  rest_hours double precision not null default 0,
  used_at timestamptz  -- Its latest pick, kept while it has a life. Posts are uses too.
);
-- A "lot" is the hash of an item's id. A run of items in that order is a uniform sample.
create index sl_scores_by_lot on semantic_item_scores (tribe, (md5(item_id) collate "C"));
create index sl_scores_by_tried_lot on semantic_item_scores (tribe, (md5(item_id) collate "C"))
  where standing is not null;
-- Tried items by lower bound, and untried ones by prior log-mean.
create index sl_scores_by_standing on semantic_item_scores (tribe, standing desc, seq)
  where standing is not null;
create index sl_scores_by_promise
  on semantic_item_scores (tribe, (coalesce(head_start, appeal)) desc, seq) where standing is null;

-- Give every new item a summary row, however it was inserted, unless it came with one.
create function sl_add_summaries() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  insert into semantic_item_scores (item_id, tribe, kind, archived_at, updated_at)
  select id, tribe, kind, archived_at, updated_at from added
  on conflict (item_id) do nothing;
  return null;
end $$;

create trigger sl_add_summaries after insert on semantic_items
referencing new table as added for each statement execute function sl_add_summaries();

-- Keep the summary's copied columns in step.
create function sl_mirror_item() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  insert into semantic_item_scores as s (item_id, tribe, kind, archived_at, updated_at)
  values (new.id, new.tribe, new.kind, new.archived_at, new.updated_at)
  on conflict (item_id) do update
    set tribe = excluded.tribe, kind = excluded.kind, archived_at = excluded.archived_at,
        revision = s.revision + 1;
  return null;
end $$;

create trigger sl_mirror_item after update of tribe, kind, archived_at
on semantic_items for each row execute function sl_mirror_item();

-- Whoever changes an item, its outcomes or its summary holds this lock first. Taking the locks
-- in one order is what keeps concurrent batches from deadlocking.
create function sl_lock_items(p_ids text[]) returns void
language plpgsql set search_path = public, pg_temp as $$
begin
  perform from semantic_item_scores where item_id = any (p_ids) order by item_id for no key update;
end $$;

-- Evidence is kept in cells, in the format of `core/rules/cells.py`. Its time is in periods of 45
-- minutes, counted from 1970.
create function sl_period(p_time timestamptz) returns bigint
language plpgsql immutable set search_path = public, pg_temp as $$
begin
  return floor(extract(epoch from p_time - timestamptz 'epoch') / 2700);
end $$;

-- The key of the cell that this one has become part of by the period `p_now`. Two neighbouring
-- periods merge once they are as old as they are long together.
create function sl_merged_key(p_key text, p_now bigint) returns text
language plpgsql immutable set search_path = public, pg_temp as $$
declare
  v_parts text[] := string_to_array(p_key, '|');
  v_start bigint;
  v_merges integer;
begin
  if p_key not like '2:%' or v_parts[5] = '0' then
    return p_key;
  end if;
  v_start := v_parts[5];
  v_merges := v_parts[4];
  while (p_now >> (v_merges + 1)) - (v_start >> (v_merges + 1)) >= 2 loop
    v_merges := v_merges + 1;
  end loop;
  v_parts[4] := v_merges;
  v_parts[5] := v_start >> v_merges << v_merges;
  return array_to_string(v_parts, '|');
end $$;

-- The picks whose reward window is open, counted by period. A trigger on sl_picks keeps it.
create table sl_open_picks (
  item_id text not null references semantic_items on delete cascade,
  period bigint not null,
  arm text not null,  -- Empty while no holdout is running.
  picks bigint not null,
  seconds numeric not null,  -- The sum of their times, from 1970.
  shard bigint not null default 0,  -- A period's counts are the sums of its rows.
  primary key (item_id, period, arm, shard)
);

-- An item's open picks, as cells of evidence.
create function sl_open_cells(p_item_id text) returns jsonb
language plpgsql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
begin
  return (
    select coalesce(jsonb_object_agg(
      key, jsonb_build_array(picks, picks, picks, 0, 0, 0, picks, days, 0)), '{}')
    from (select key, sum(picks) as picks, (sum(seconds) / 86400)::float8 as days
          from (select sum(picks) as picks, sum(seconds) as seconds, sl_merged_key(
                         '2:open|open|' || arm || '|0|' || period || '|0|0|0|',
                         max(period) over ()) as key
                from sl_open_picks where item_id = p_item_id
                group by period, arm having sum(picks) > 0) periods
          group by key) cells);
end $$;

-- Evidence as release 0.1 must get it, since it takes those cells for results that it cannot read.
-- Later releases ask for `open_picks`.
create function sl_without_open_cells(p_evidence jsonb) returns jsonb
language sql immutable set search_path = public, pg_temp as $$
  select p_evidence - array(select key from jsonb_object_keys(p_evidence) key where key ^@ '2:open|')
$$;

-- The key that an item's JSON gains if it has a life.
create function sl_life_json(p_item_id text) returns jsonb
language plpgsql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
begin
  return (select jsonb_build_object('life', jsonb_build_object(
    'single_use', s.single_use, 'starts_at', s.starts_at, 'ends_at', s.ends_at,
    'rest_hours', s.rest_hours, 'last_used_at', greatest(
      s.used_at, (select max(published_at) from sl_posts where item_id = s.item_id))))
    from semantic_item_scores s where s.item_id = p_item_id);
end $$;

-- The one JSON form of an item with its summaries, in parts and whole. The vector is left out,
-- for its size, and its open picks are added to its evidence. The parts are json, which is several
-- times quicker to build than jsonb.
create view sl_candidates with (security_invoker) as
select id, embedding, seq, item, aggregate, evidence, appeal, head_start,
       jsonb_build_object('item', item, 'aggregate', aggregate, 'evidence', evidence,
                          'appeal', appeal, 'head_start', head_start) as candidate
from (select i.id, i.embedding, s.seq,
             case when s.has_life then (to_jsonb(item) || sl_life_json(i.id))::json
                  else to_json(item) end as item,
             to_json(aggregate) as aggregate,
             case when exists (select from sl_open_picks where item_id = i.id offset 0)
                  then s.evidence || sl_open_cells(i.id) else s.evidence end as evidence,
             s.appeal, s.head_start
      from semantic_items i join semantic_item_scores s on s.item_id = i.id,
           lateral (select i.id, i.tribe, i.kind, i.content, i.metadata, i.embedding_model,
                           i.created_at, i.updated_at, i.archived_at) item,
           lateral (select s.item_id, s.attempts, s.score_sum, s.score_avg, s.critic_avg,
                           s.engagement_avg, s.last_score, s.last_critic_score,
                           s.last_engagement_score, s.last_outcome_at, s.updated_at) aggregate) parts;

-- Put the item's vector into a candidate's JSON.
create function sl_with_vector(p_candidate jsonb, p_embedding vector) returns jsonb
language sql immutable set search_path = public, extensions, pg_temp as $$
  select jsonb_set(p_candidate, '{item, embedding}', coalesce(p_embedding::text, '[]')::jsonb)
$$;

-- The items with these ids and their summaries, in the order of seeding. Vectors come on request.
create function sl_read_candidates(p jsonb) returns jsonb
language plpgsql stable set search_path = public, extensions, pg_temp as $$
declare
  v_ids text[] := sl_texts(p->'ids');
begin
  return (
    select coalesce(jsonb_agg(
      case when p->'vectors' = 'true' then sl_with_vector(candidate, embedding) else candidate end
      order by seq), '[]')
    from (select distinct unnest(v_ids)) wanted(id),
         lateral (select * from sl_candidates where id = wanted.id offset 0) c);
end $$;

-- The same, once their queued outcomes have been counted.
create function sl_get_candidates_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
begin
  perform sl_count_queued(sl_texts(p->'ids'));
  return sl_read_candidates(p);
end $$;

-- A page of items, archived ones included, whose ids follow `after`.
create function sl_scan_items_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, extensions, pg_temp set plan_cache_mode = force_custom_plan as $$
declare
  v_tribe text := p->>'tribe';
  v_kind text := p->>'kind';
  v_after text := p->>'after';
  v_page jsonb := sl_get_candidates_v1(p || jsonb_build_object('ids', array(
    select id from semantic_items
    where id collate "C" > v_after
      and (v_tribe is null or tribe = v_tribe) and (v_kind is null or kind = v_kind)
    order by id collate "C" limit (p->>'limit')::integer)));
begin
  if p ? 'open_picks' then
    return v_page;
  end if;
  return to_jsonb(array(select jsonb_set(c, '{evidence}', sl_without_open_cells(c->'evidence'))
                        from jsonb_array_elements(v_page) c));
end $$;

-- Insert or replace items. A stored item keeps its history and stays archived if it was.
--
-- A connection keeps its plans, and one made while the table was small would go on scanning it
-- through a long import. So here and in the other batch functions, sequential scans are off.
create function sl_put_items_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, extensions, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_ids text[] := array(select r->>'id' from jsonb_array_elements(p->'items') r);
begin
  -- New items have no row to lock yet, so writers of items take turns.
  perform pg_advisory_xact_lock(hashtext('sl_put_items'));
  perform sl_lock_items(v_ids);

  insert into semantic_items as i (
    id, tribe, kind, content, embedding, embedding_model, terms, metadata,
    created_at, updated_at, archived_at)
  select id, tribe, kind, content, embedding, embedding_model, terms, metadata,
         created_at, updated_at, archived_at
  from jsonb_populate_recordset(null::semantic_items, p->'items')
  on conflict (id) do update set
    tribe = excluded.tribe, kind = excluded.kind, content = excluded.content,
    embedding = excluded.embedding, embedding_model = excluded.embedding_model,
    terms = excluded.terms, metadata = excluded.metadata, updated_at = excluded.updated_at;

  update semantic_item_scores s
  set appeal = r.appeal, head_start = coalesce(r.head_start, s.head_start)
  from jsonb_to_recordset(p->'items') r(id text, appeal float8, head_start float8)
  where s.item_id = any (v_ids) and s.item_id = r.id
    and (s.appeal <> r.appeal or r.head_start is not null);
  return '{}';
end $$;

-- Archive or restore items. If any id is unknown, nothing changes and the reply lists it.
create function sl_set_archived_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, extensions, pg_temp as $$
declare
  v_ids text[] := sl_texts(p->'ids');
  v_now timestamptz := p->>'now';
  v_archived boolean := p->'archived';
  v_missing text[] := array(
    select wanted from unnest(v_ids) wanted
    where not exists (select from semantic_items where id = wanted));
  v_changed integer := 0;
begin
  if v_missing = '{}' then
    perform sl_lock_items(v_ids);
    update semantic_items
    set archived_at = case when v_archived then v_now end, updated_at = v_now
    where id = any (v_ids) and (archived_at is not null) <> v_archived;
    get diagnostics v_changed = row_count;
  end if;
  return jsonb_build_object('changed', v_changed, 'missing', v_missing);
end $$;

-- Store what `learn` derives from each item's text: its prior log-mean and its keywords.
create function sl_appraise_items_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, extensions, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_ids text[] := array(select r->>'item_id' from jsonb_array_elements(p->'appraisals') r);
begin
  perform sl_lock_items(v_ids);

  update semantic_item_scores s set appeal = r.appeal
  from jsonb_to_recordset(p->'appraisals') r(item_id text, appeal float8)
  where s.item_id = any (v_ids) and s.item_id = r.item_id and s.appeal <> r.appeal;

  update semantic_items i set terms = r.terms
  from jsonb_to_recordset(p->'appraisals') r(item_id text, terms text[])
  where i.id = any (v_ids) and i.id = r.item_id and i.terms <> r.terms;
  return '{}';
end $$;

-- The embedding spaces (dimension and model) of one tribe's vectors, or of all. It is a loose index
-- scan, hopping from each space to the next, so its cost does not grow with the items.
create function sl_vector_spaces(p_tribe text) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_space text := '';
  v_spaces jsonb := '[]';
begin
  loop
    select min(embedding_space) into v_space from semantic_items where embedding_space > v_space;
    exit when v_space is null;
    continue when p_tribe is not null and not exists (
      select from semantic_items where embedding_space = v_space and tribe = p_tribe);
    v_spaces := v_spaces || jsonb_build_object(
      'dimensions', split_part(v_space, ':', 1)::integer,
      'model', nullif(substr(v_space, strpos(v_space, ':') + 1), ''));
  end loop;
  return v_spaces;
end $$;

-- The embedding spaces of these tribes, or of all, by tribe.
create function sl_list_vector_spaces_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(tribe, spaces), '{}')
  from (select unnest(sl_texts(p->'tribes'))
        union
        select tribe from semantic_items where p->>'tribes' is null) tribes(tribe),
       sl_vector_spaces(tribe) spaces
  where spaces <> '[]'
$$;

select sl_secure(
  '{semantic_items, semantic_item_scores, sl_candidates, sl_open_picks}',
  '{sl_add_summaries, sl_mirror_item, sl_lock_items, sl_with_vector, sl_read_candidates,
    sl_get_candidates_v1, sl_scan_items_v1,
    sl_put_items_v1, sl_set_archived_v1, sl_appraise_items_v1, sl_vector_spaces,
    sl_list_vector_spaces_v1, sl_open_cells, sl_without_open_cells, sl_period, sl_merged_key}');


-- =================================================================================================
-- Outcomes
-- =================================================================================================

-- The outcome log: the bandit's observed rewards. An id is stored once, which makes ingest
-- idempotent. Rows that share a platform and a post are readings of that post's running totals,
-- and at most one of them counts.
create table semantic_outcomes (
  id text primary key,  -- The idempotency key.
  item_id text not null references semantic_items on delete cascade,
  platform text not null,
  occurred_at timestamptz not null,  -- When it was measured.
  metrics jsonb not null default '{}',  -- Views, likes, clicks and the like.
  payload jsonb not null default '{}',  -- The caller's own JSON.
  engagement_score double precision not null,  -- The three scores are in [0, 1].
  critic_score double precision not null,
  final_score double precision not null,  -- A weighted sum of the other two.
  rationale text,  -- These three are the critic's.
  tags text[] not null default '{}',
  meta jsonb not null default '{}',
  created_at timestamptz not null default now(),  -- When it arrived.
  seq bigint generated by default as identity,
  status text not null default 'counted'  -- Only counted rows are in the summaries.
    check (status in ('counted', 'superseded', 'retracted')),
  pick_id text,  -- No foreign key: outcomes outlive picks.
  post_id text,
  published_at timestamptz,  -- Evidence ages from here, or else from occurred_at.
  arm text,  -- 'policy' or 'holdout', while a holdout is running.
  rated boolean not null default false,  -- The caller gave engagement_score.
  weight double precision not null default 1,  -- The sample weight.
  -- It stands in until a real result arrives. With a post, it holds counts of pushed events.
  -- With none it is a "silence": the pick's reward window closed with no outcome.
  provisional boolean not null default false,
  revision bigint not null default 0,  -- Orders a post's readings of the same time.
  evidence jsonb not null default '{}',  -- What it adds to the item's sufficient statistics.
  basis text not null default '',  -- Names the settings that `evidence` was derived under.
  chores text[] not null default '{}',  -- Pending tasks for `learn`: 'critic', 'breeder'.
  pick_size bigint  -- Its pick's `size`.
);
create index sl_outcomes_by_item on semantic_outcomes (item_id, occurred_at, seq);
create index sl_outcomes_by_post
  on semantic_outcomes (platform, post_id, provisional, occurred_at desc, revision desc, seq desc)
  where post_id is not null;
create index sl_outcomes_by_counted_post on semantic_outcomes (platform, post_id)
  where post_id is not null and status = 'counted';
create index sl_outcomes_by_pick on semantic_outcomes (pick_id) where pick_id is not null;
create index sl_outcomes_by_silent_pick on semantic_outcomes (pick_id)
  where provisional and post_id is null;
create index sl_outcomes_by_basis on semantic_outcomes (basis);
create index sl_outcomes_with_chores on semantic_outcomes (id collate "C") where chores <> '{}';
create index sl_outcomes_by_arrival on semantic_outcomes ((platform collate "C"), created_at)
  where not (provisional and post_id is null);

-- The link from a published post to the item that it carries.
create table sl_posts (
  platform text not null,
  post_id text not null,  -- The platform's own id.
  item_id text not null references semantic_items on delete cascade,
  pick_id text,  -- The pick that chose the item, if known.
  arm text,  -- That pick's side of the holdout.
  published_at timestamptz not null,
  dated boolean not null default true,  -- False if published_at is only its first reading's time.
  primary key (platform, post_id)
);
create index sl_posts_by_item on sl_posts (item_id);
create index sl_posts_by_age on sl_posts (platform, published_at) where dated;

-- ---- Summaries ----------------------------------------------------------------------------------

-- Each item's summary equals a fold of its counted outcomes, oldest first. The fold must happen
-- in the transaction that logs the outcome, so it is written here as well as in
-- `core/rules/aggregates.py`; the stores' contract tests hold the two together. A `p_rule` is
-- {"decay_factor": number, "decay_count": boolean, "now": time}.

-- Add and subtract sufficient statistics cell by cell, and drop the cells left with nothing. Only
-- the cells that change are taken apart. jsonb numbers are exact decimals, so the result does not
-- depend on the order.
create function sl_add_evidence(p_total jsonb, p_added jsonb[], p_removed jsonb[], p_now bigint)
returns jsonb
language plpgsql immutable set search_path = public, pg_temp as $$
begin
  return (
    with given as (
      select sl_merged_key(cell.key, p_now) as key, sign, cell.value
      from (select 1, unnest(p_added) union all select -1, unnest(p_removed)) e(sign, evidence),
           jsonb_each(evidence) cell),
    cells as (
      select key, jsonb_build_array(
               trim_scale(sum(sign * (value->0)::numeric)),
               trim_scale(sum(sign * (value->1)::numeric)),
               trim_scale(sum(sign * (value->2)::numeric)),
               trim_scale(sum(sign * (value->3)::numeric)),
               trim_scale(sum(sign * (value->4)::numeric)),
               trim_scale(sum(sign * (value->5)::numeric)),
               trim_scale(sum(sign * (value->6)::numeric)),
               trim_scale(sum(sign * (value->7)::numeric)),
               trim_scale(sum(sign * (value->8)::numeric))) as sums
      from (select * from given
            union all
            select key, 1, p_total->key from given group by key) cell
      group by key)
    select (p_total - coalesce(array_agg(key), '{}')) || coalesce(
      jsonb_object_agg(key, sums) filter (where sums <> '[0, 0, 0, 0, 0, 0, 0, 0, 0]'), '{}')
    from cells);
end $$;

-- The same evidence, with the cells that have grown old merged.
create function sl_merge_periods(p_total jsonb, p_now bigint) returns jsonb
language plpgsql immutable set search_path = public, pg_temp as $$
begin
  return (
    select sl_add_evidence(
      p_total - coalesce(array_agg(key), '{}'), array[jsonb_object_agg(key, value)], '{}', p_now)
    from jsonb_each(p_total) where sl_merged_key(key, p_now) <> key);
end $$;

-- Evidence after some outcomes have begun, and others ceased, to count. A pick's own cell counts
-- once, so any further copies are taken back out. `p_total` covers the log as far as `p_until`
-- and `p_until_seq`.
create function sl_change_evidence(
  p_total jsonb, p_entering semantic_outcomes[], p_leaving semantic_outcomes[], p_now bigint,
  p_until timestamptz default 'infinity', p_until_seq bigint default 0)
returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_added jsonb[] := array(select evidence from unnest(p_entering));
  v_removed jsonb[] := array(select evidence from unnest(p_leaving));
begin
  if strpos((v_added || v_removed)::text, '|pick|') > 0 then
    select v_added || array_agg(cell) filter (where sign < 0),
           v_removed || array_agg(cell) filter (where sign > 0)
    into v_added, v_removed
    from (select sign, (o).pick_id, key, jsonb_build_object(key, value) as cell,
                 row_number() over (partition by sign, (o).pick_id, key) as copy
          from (select 1, unnest(p_entering) union all select -1, unnest(p_leaving)) c(sign, o),
               jsonb_each((o).evidence)
          where key like '2:%' and split_part(key, '|', 2) = 'pick') given
    where copy > 1 or exists (
      select from semantic_outcomes other
      where other.pick_id = given.pick_id and status = 'counted' and evidence ? given.key
        and (occurred_at, seq) <= (p_until, p_until_seq)
        and id not in (select id from unnest(p_entering)) offset 0);
  end if;
  return sl_add_evidence(p_total, v_added, v_removed, p_now);
end $$;

-- A rough rate that an item has very likely earned, by which large pools are shortlisted.
create function sl_lower_bound(p_evidence jsonb) returns double precision
language plpgsql immutable set search_path = public, pg_temp as $$
begin
  return (
    select case when abs(reward) >= 1e-9 then rate - abs(rate) * error / (1 + error) else 0 end
    from (select sum((value->0)::numeric) as outcomes, sum((value->1)::numeric) as weight,
                 sum((value->2)::numeric) as exposure, sum((value->3)::numeric) as reward,
                 sum((value->5)::numeric) as variance
          from jsonb_each(p_evidence)
          where split_part(key, '|', 2)
                in ('rate', 'views', 'acts', 'loose', 'count', 'score', 'silent')) sums,
         lateral (select (reward / greatest(exposure, weight, 1))::float8 as rate,
                         sqrt((greatest(0, variance) / greatest(reward * reward, 1e-18)
                               + 0.25 / greatest(1, outcomes))::float8) as error) estimate);
end $$;

-- Add one outcome to a summary (p_sign 1), or take it out of the plain averages (-1).
create function sl_fold(
  s semantic_item_scores, o semantic_outcomes, p_sign integer, p_decay double precision)
returns semantic_item_scores
language plpgsql immutable set search_path = public, pg_temp as $$
declare
  v_before integer := s.attempts;
begin
  s.attempts := greatest(0, v_before + p_sign);
  s.critic_avg := least(1, s.attempts, greatest(
    0, (s.critic_avg * v_before + p_sign * o.critic_score) / greatest(1, s.attempts)));
  s.engagement_avg := least(1, s.attempts, greatest(
    0, (s.engagement_avg * v_before + p_sign * o.engagement_score) / greatest(1, s.attempts)));
  if p_sign > 0 then
    -- Postgres raises an error where a product would round to zero.
    s.score_sum := o.final_score
      + case when least(s.score_sum, p_decay) < 1e-100 then 0 else s.score_sum * p_decay end;
    if o.occurred_at >= coalesce(s.last_outcome_at, '-infinity') then
      s.last_outcome_at := o.occurred_at;
      s.last_score := o.final_score;
      s.last_critic_score := o.critic_score;
      s.last_engagement_score := o.engagement_score;
    end if;
  end if;
  return s;
end $$;

-- How many of the newest outcomes affect a decayed sum, to the precision of a double. Null for all.
create function sl_reach(p_decay double precision) returns bigint
language plpgsql immutable set search_path = public, pg_temp as $$
begin
  return case when p_decay >= 1 then null when p_decay <= 0 then 1
              else ceil(-40 / ln(p_decay)) end;
end $$;

-- Read again from the log the parts of a summary that depend on order. Given outcomes that were
-- added, oldest first, to a decayed sum of `p_sum`, it reads back only as far as the first of them.
create function sl_refold(
  s semantic_item_scores, p_decay double precision,
  p_added semantic_outcomes[] default '{}', p_sum double precision default 0)
returns semantic_item_scores
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set enable_bitmapscan = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  v_reach bigint := sl_reach(p_decay);
  v_ids text[] := array(select id from unnest(p_added));
  v_since timestamptz := coalesce((p_added[1]).occurred_at, '-infinity');
  v_since_seq bigint := coalesce((p_added[1]).seq, 0);
  v_older double precision;  -- The part of `p_sum` that is of outcomes further back.
  v_added bigint;
begin
  select coalesce(sum(final_score * power(p_decay, age)), 0),
         p_sum - coalesce(sum(final_score * power(p_decay, age - added)) filter (where was_in), 0),
         coalesce(max(added), 0),
         max(occurred_at),
         max(final_score) filter (where age = 0),
         max(critic_score) filter (where age = 0),
         max(engagement_score) filter (where age = 0)
  into s.score_sum, v_older, v_added,
       s.last_outcome_at, s.last_score, s.last_critic_score, s.last_engagement_score
  from (select *, row_number() over newest_first - 1 as age,
               count(*) filter (where not was_in) over newest_first as added
        from (select occurred_at, seq, final_score, critic_score, engagement_score,
                     id <> all (v_ids) as was_in
              from semantic_outcomes
              where item_id = s.item_id and status = 'counted'
                and (occurred_at, seq) >= (v_since, v_since_seq)
              order by occurred_at desc, seq desc limit v_reach) newest
        window newest_first as (order by occurred_at desc, seq desc)) aged;
  if least(v_older, p_decay) > 1e-100 then
    s.score_sum := s.score_sum + v_older * power(p_decay, v_added);
  end if;
  return s;
end $$;

-- Write a summary back, with its lower bound, and its average worked out under `p_rule`.
create function sl_save_summary(s semantic_item_scores, p_rule jsonb) returns void
language plpgsql set search_path = public, pg_temp as $$
declare
  v_decay double precision := p_rule->'decay_factor';
  v_count double precision := s.attempts;
begin
  if p_rule->'decay_count' = 'true' and v_decay < 1 then
    v_count := (1 - power(v_decay, least(s.attempts, sl_reach(v_decay)))) / (1 - v_decay);
  end if;
  update semantic_item_scores set
    attempts = s.attempts, score_sum = s.score_sum,
    score_avg = case when s.attempts = 0 then 0 else least(1, s.score_sum / v_count) end,
    critic_avg = s.critic_avg, engagement_avg = s.engagement_avg, last_score = s.last_score,
    last_critic_score = s.last_critic_score, last_engagement_score = s.last_engagement_score,
    last_outcome_at = s.last_outcome_at, evidence = s.evidence,
    standing = case when s.attempts > 0 then sl_lower_bound(s.evidence) end,
    merged_at = s.merged_at, revision = s.revision,
    updated_at = (p_rule->>'now')::timestamptz
  where item_id = s.item_id;
end $$;

-- The part of a long log that a rebuild has summed so far. Changes to that part are applied here
-- as they are to the summary, so ingests go on between its pages.
create table sl_rebuilds (
  item_id text primary key references semantic_items on delete cascade,
  until timestamptz not null default '-infinity',  -- With `until_seq`, the last outcome summed.
  until_seq bigint not null default 0,
  attempts bigint not null default 0,
  critic_sum numeric not null default 0,
  engagement_sum numeric not null default 0,
  evidence jsonb not null default '{}'
);

-- Apply to a rebuild those of these changes that lie in the part that it has summed.
create function sl_change_rebuild(
  r sl_rebuilds, p_entering semantic_outcomes[], p_leaving semantic_outcomes[], p_now bigint)
returns void
language plpgsql set search_path = public, pg_temp as $$
begin
  p_entering := array(
    select o from unnest(p_entering) o where (occurred_at, seq) <= (r.until, r.until_seq));
  p_leaving := array(
    select o from unnest(p_leaving) o where (occurred_at, seq) <= (r.until, r.until_seq));
  update sl_rebuilds set
    (attempts, critic_sum, engagement_sum) = (
      select r.attempts + coalesce(sum(sign), 0),
             r.critic_sum + coalesce(sum(sign * (o).critic_score::numeric), 0),
             r.engagement_sum + coalesce(sum(sign * (o).engagement_score::numeric), 0)
      from (select 1, unnest(p_entering) union all select -1, unnest(p_leaving)) c(sign, o)),
    until = r.until, until_seq = r.until_seq,
    evidence = sl_change_evidence(
      sl_merge_periods(r.evidence, p_now), p_entering, p_leaving, p_now, r.until, r.until_seq)
  where item_id = r.item_id;
end $$;

-- Where each outcome is its item's first, as in a batch for newly seeded items, each summary is that
-- outcome, and one statement writes them. Returns false, having changed nothing, unless that holds
-- for them all.
create function sl_count_first_outcomes(p_entering semantic_outcomes[], p_rule jsonb)
returns boolean
language plpgsql set search_path = public, pg_temp as $$
declare
  v_time timestamptz := p_rule->>'now';
  v_now bigint := sl_period(v_time);
  v_ids text[] := array(select item_id from unnest(p_entering) where pick_id is null);
begin
  if cardinality(p_entering) <> (
       select count(*) from semantic_item_scores
       where item_id = any (v_ids) and attempts = 0 and evidence = '{}' and merged_at <= v_now)
     or exists (select from sl_rebuilds where item_id = any (v_ids)) then
    return false;
  end if;

  update semantic_item_scores s set
    attempts = 1, score_sum = o.final_score, score_avg = least(1, o.final_score),
    critic_avg = least(1, greatest(0, o.critic_score)),
    engagement_avg = least(1, greatest(0, o.engagement_score)), last_score = o.final_score,
    last_critic_score = o.critic_score, last_engagement_score = o.engagement_score,
    last_outcome_at = o.occurred_at, standing = sl_lower_bound(o.evidence),
    evidence = (select coalesce(jsonb_object_agg(sl_merged_key(key, v_now), value), '{}')
                from jsonb_each(o.evidence)),
    merged_at = v_now, revision = s.revision + 1, updated_at = v_time
  from unnest(p_entering) o where s.item_id = o.item_id;

  -- A shard of this transaction's own, since these items seldom have a row for the day.
  insert into sl_traffic as t (item_id, day, answers, shard)
  select unnest(v_ids), (v_time at time zone 'UTC')::date, 1, txid_current()
  on conflict (item_id, day, shard) do update set answers = t.answers + 1;
  return true;
end $$;

-- Bring the summaries and the daily counts up to date with outcomes that have begun or ceased to
-- count. The caller holds the items' locks, and has already changed the log.
create function sl_recount(
  p_entering semantic_outcomes[], p_leaving semantic_outcomes[], p_rule jsonb)
returns void
language plpgsql set search_path = public, pg_temp as $$
declare
  v_decay double precision := p_rule->'decay_factor';
  v_now bigint := sl_period((p_rule->>'now')::timestamptz);
  v_change record;
  v_before semantic_item_scores;
  s semantic_item_scores;
  o semantic_outcomes;
begin
  for v_change in
    select (c.o).item_id, sum(c.sign) as gained,
           coalesce(array_agg(c.o order by (c.o).occurred_at, (c.o).seq)
                    filter (where c.sign > 0), '{}') as entering,
           coalesce(array_agg(c.o) filter (where c.sign < 0), '{}') as leaving
    from (select 1, unnest(p_entering) union all select -1, unnest(p_leaving)) c(sign, o)
    group by 1 order by 1
  loop
    select * into s from semantic_item_scores where item_id = v_change.item_id;
    v_before := s;
    foreach o in array v_change.leaving loop
      s := sl_fold(s, o, -1, v_decay);
    end loop;
    foreach o in array v_change.entering loop
      s := sl_fold(s, o, 1, v_decay);
    end loop;
    if cardinality(v_change.leaving) > 0 then
      s := sl_refold(s, v_decay);
    elsif (v_change.entering[1]).occurred_at <= v_before.last_outcome_at then
      s := sl_refold(s, v_decay, v_change.entering, v_before.score_sum);
    end if;
    if v_now > s.merged_at then
      s.merged_at := v_now;
      s.evidence := sl_merge_periods(s.evidence, v_now);
    end if;
    s.evidence := sl_change_evidence(s.evidence, v_change.entering, v_change.leaving, s.merged_at);
    s.revision := s.revision
      + greatest(cardinality(v_change.entering), cardinality(v_change.leaving));
    perform sl_save_summary(s, p_rule);
    perform sl_change_rebuild(r, v_change.entering, v_change.leaving, s.merged_at)
    from sl_rebuilds r where r.item_id = s.item_id;

    if v_change.gained > 0 then
      perform sl_add_traffic(
        s.item_id, ((p_rule->>'now')::timestamptz at time zone 'UTC')::date, 0, v_change.gained);
    end if;
  end loop;
end $$;

-- Sum these items' logs afresh, up to `limit` more outcomes in all. An item whose log has been read
-- to its end gets the new summary. Returns the ids of the others, to be asked for again.
create function sl_rebuild_summaries_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, pg_temp set statement_timeout = '55s' set enable_seqscan = off
set jit = off as $$
declare
  v_ids text[] := sl_texts(p->'ids');
  v_now bigint := sl_period((p->'rule'->>'now')::timestamptz);
  v_limit integer := p->>'limit';
  v_unfinished text[] := '{}';
  v_page semantic_outcomes[];
  s semantic_item_scores;
  r sl_rebuilds;
begin
  perform sl_lock_items(v_ids);
  for s in select * from semantic_item_scores where item_id = any (v_ids) loop
    if v_limit <= 0 then
      v_unfinished := v_unfinished || s.item_id;
      continue;
    end if;
    insert into sl_rebuilds (item_id) values (s.item_id) on conflict do nothing;
    select * into r from sl_rebuilds where item_id = s.item_id;
    v_page := array(
      select o from semantic_outcomes o
      where item_id = s.item_id and (occurred_at, seq) > (r.until, r.until_seq)
      order by occurred_at, seq limit v_limit);
    r.until := coalesce((v_page[cardinality(v_page)]).occurred_at, r.until);
    r.until_seq := coalesce((v_page[cardinality(v_page)]).seq, r.until_seq);
    s.merged_at := greatest(s.merged_at, v_now);
    perform sl_change_rebuild(
      r, array(select o from unnest(v_page) o where status = 'counted'), '{}', s.merged_at);

    v_limit := v_limit - cardinality(v_page);
    if v_limit <= 0 then
      v_unfinished := v_unfinished || s.item_id;
      continue;
    end if;
    delete from sl_rebuilds where item_id = s.item_id
    returning attempts, critic_sum / greatest(1, attempts), engagement_sum / greatest(1, attempts),
              evidence
    into s.attempts, s.critic_avg, s.engagement_avg, s.evidence;
    s.revision := s.revision + 1;
    perform sl_save_summary(sl_refold(s, (p->'rule'->'decay_factor')::float8), p->'rule');
  end loop;
  return jsonb_build_object('unfinished', v_unfinished);
end $$;

-- Store the lower bounds of tried items. Only release 0.1 calls it.
create function sl_set_standings_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
begin
  perform sl_lock_items(array(select jsonb_object_keys(p->'standings')));
  update semantic_item_scores s set standing = r.value::double precision
  from jsonb_each(p->'standings') r where s.item_id = r.key and s.attempts > 0;
  return '{}';
end $$;

-- ---- The log ------------------------------------------------------------------------------------

-- The outcomes with these ids, whatever their status. One that is queued is as good as counted.
create function sl_get_outcomes_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_ids text[] := sl_texts(p->'ids');
begin
  if v_ids = '{}' then
    return '[]';
  end if;
  return (
    select coalesce(jsonb_agg(to_jsonb(o) || case
      when status = 'superseded' and post_id is null and not provisional
      then '{"status": "counted"}'::jsonb else '{}' end order by o.id collate "C"), '[]')
    from semantic_outcomes o where id = any (v_ids));
end $$;

-- The links of these posts.
create function sl_get_posts_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
begin
  return (
    select coalesce(jsonb_agg(post), '[]')
    from (select distinct * from jsonb_to_recordset(p->'posts') k(platform text, post_id text)) k,
         lateral (select platform, post_id, item_id, pick_id, arm, published_at, dated from sl_posts
                  where platform = k.platform and post_id = k.post_id offset 0) post);
end $$;

-- The ingest snapshot: all that an ingest reads before it scores a batch. That is the outcomes
-- already stored, the picks, posts and items named, and the reading that counts for each post.
create function sl_read_background_v1(p jsonb) returns jsonb
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  v_known jsonb := sl_get_outcomes_v1(jsonb_build_object('ids', p->'outcome_ids'));
  v_picks jsonb := sl_get_picks_v1(jsonb_build_object('ids', p->'pick_ids'));
  v_posts jsonb := case when p->'posts' = '[]' then '[]' else sl_get_posts_v1(p) end;
begin
  return jsonb_build_object(
    'known', v_known, 'picks', v_picks, 'posts', v_posts,
    'candidates', sl_read_candidates(jsonb_build_object(
      'ids', p->'item_ids' || jsonb_path_query_array(v_known || v_picks || v_posts, '$.item_id'))),
    'readings', (
      select coalesce(jsonb_agg(o), '[]')
      from jsonb_to_recordset(v_posts) k(platform text, post_id text),
           lateral (select * from semantic_outcomes where platform = k.platform
                    and post_id = k.post_id and status = 'counted' offset 0) o));
end $$;

-- Turn counted outcomes into superseded ones and the reverse, and return the rows.
create function sl_flip(p_ids text[]) returns setof semantic_outcomes
language plpgsql set search_path = public, pg_temp as $$
begin
  return query
    update semantic_outcomes
    set status = case status when 'counted' then 'superseded' else 'counted' end
    where id = any (p_ids) returning *;
end $$;

-- The outcomes that arrived while their item was locked. Each is in the log, as superseded, and is
-- counted by the next call that writes or reads the item's summary, a select excepted.
create table sl_queued_outcomes (
  item_id text not null,
  outcome_id text not null references semantic_outcomes on delete cascade,
  rule jsonb not null,
  primary key (outcome_id)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
create index sl_queued_outcomes_by_item on sl_queued_outcomes (item_id);

-- Mark these items' queued outcomes as counted, and return them. The caller holds their locks.
create function sl_dequeue(p_item_ids text[]) returns semantic_outcomes[]
language plpgsql set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_outcomes semantic_outcomes[];
begin
  if exists (select from sl_queued_outcomes where item_id = any (p_item_ids)) then
    with taken as (delete from sl_queued_outcomes where item_id = any (p_item_ids) returning *),
    counted as (
      update semantic_outcomes o set status = 'counted'
      where id = any (array(select outcome_id from taken)) and status = 'superseded' returning o)
    select array_agg(o) into v_outcomes from counted;
  end if;
  return coalesce(v_outcomes, '{}');
end $$;

-- Decide again which outcomes count, among the readings of the posts in `p_touched` and the
-- silences of its picks. A post's newest reading counts, a real one before a provisional one. A
-- silence counts while its pick has no other counted outcome. Returns the rows that changed.
--
-- It takes those rows whole. With `select *`, each connection's plan would keep the list of columns,
-- and the call would fail once the table gained another.
create function sl_elect(p_touched semantic_outcomes[]) returns setof semantic_outcomes
language plpgsql set search_path = public, pg_temp as $$
declare
  v_flipped text[];
  o semantic_outcomes;
begin
  v_flipped := array(
    select flipped.id
    from (select distinct platform, post_id from unnest(p_touched) where post_id is not null) k,
         lateral (select id, status, weight from semantic_outcomes
                  where platform = k.platform and post_id = k.post_id and status <> 'retracted'
                  order by provisional, occurred_at desc, revision desc, seq desc limit 1) winner,
         lateral (select winner.id where winner.weight > 0
                  union all
                  select id from semantic_outcomes
                  where platform = k.platform and post_id = k.post_id and status = 'counted') flipped
    where winner.status = 'superseded');
  foreach o in array array(select sl_flip(v_flipped)) loop
    return next o;
  end loop;

  v_flipped := array(
    select silence.id
    from (select distinct pick_id from unnest(p_touched) where pick_id is not null) k,
         lateral (select id, status from semantic_outcomes
                  where pick_id = k.pick_id and provisional and post_id is null
                    and status <> 'retracted' offset 0) silence
    where (silence.status = 'counted') = exists (
      select from semantic_outcomes
      where pick_id = k.pick_id and id <> silence.id and status = 'counted' offset 0));
  foreach o in array array(select sl_flip(v_flipped)) loop
    return next o;
  end loop;
end $$;

-- Bring the summaries up to date with outcomes that have just entered the log, and close their
-- picks' reward windows. The caller holds the items' locks. Returns those that now count.
create function sl_count_outcomes(p_new semantic_outcomes[], p_rule jsonb)
returns semantic_outcomes[]
language plpgsql
set search_path = public, pg_temp set enable_seqscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  v_pick_ids text[] := array(select pick_id from unnest(p_new) where pick_id is not null);
  v_entering semantic_outcomes[] := p_new;
  v_leaving semantic_outcomes[] := '{}';
  v_flipped semantic_outcomes[];
begin
  if exists (select from unnest(p_new) where status <> 'counted') or exists (
       select from semantic_outcomes
       where pick_id = any (v_pick_ids) and provisional and post_id is null) then
    v_flipped := array(select sl_elect(p_new));
    v_entering := array(select o from unnest(p_new || v_flipped) o where status = 'counted');
    v_leaving := array(select o from unnest(v_flipped) o where status = 'superseded');
  end if;
  if cardinality(v_leaving) > 0 or v_pick_ids <> '{}' then
    perform sl_recount(v_entering, v_leaving, p_rule);
  elsif not sl_count_first_outcomes(v_entering, p_rule) then
    perform sl_recount(v_entering, '{}', p_rule);
  end if;
  if exists (select from sl_picks where id = any (v_pick_ids) and expires_at is not null) then
    update sl_picks set expires_at = null where id = any (v_pick_ids) and expires_at is not null;
  end if;
  return v_entering;
end $$;

-- Count the queued outcomes of these items, waiting for their locks if there are any. Whatever must
-- be exact does this before it reads their summaries.
create function sl_count_queued(p_item_ids text[]) returns void
language plpgsql set search_path = public, pg_temp as $$
declare
  v_item_ids text[];
  v_rule jsonb;
begin
  select array_agg(item_id), (array_agg(rule order by rule->>'now' desc))[1] into v_item_ids, v_rule
  from sl_queued_outcomes where item_id = any (p_item_ids);
  if v_item_ids is not null and current_setting('transaction_read_only') = 'off' then
    perform sl_lock_items(v_item_ids);
    perform sl_count_outcomes(sl_dequeue(v_item_ids), v_rule);
  end if;
end $$;

-- Log outcomes and update the summaries, in one transaction. It is idempotent by outcome id. An id
-- that is stored already, and a reading of a post that carries another item, are left out of the
-- reply's `statuses`. A lone outcome whose item is locked is queued, and does not wait.
create function sl_record_outcomes_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, pg_temp set enable_seqscan = off set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  v_given semantic_outcomes[] := array(
    select o from jsonb_populate_recordset(null::semantic_outcomes, p->'outcomes') o);
  v_item_ids text[] := array(select distinct item_id from unnest(v_given));
  v_stored semantic_outcomes[];
  v_entering semantic_outcomes[];
  v_first semantic_outcomes := v_given[1];
  v_is_queued boolean :=
    cardinality(v_given) = 1 and v_first.post_id is null and not v_first.provisional;
begin
  if v_is_queued then
    perform from semantic_item_scores where item_id = v_first.item_id for no key update skip locked;
    v_is_queued := not found;
  else
    perform sl_lock_items(v_item_ids);
  end if;

  if p @? '$.outcomes.post_id ? (@ != null)' then
    insert into sl_posts as post (platform, post_id, item_id, pick_id, arm, published_at, dated)
    select distinct on (platform, post_id) platform, post_id, item_id,
           first_value(pick_id) over picked_first, first_value(arm) over picked_first,
           coalesce(published_at, occurred_at), published_at is not null
    from unnest(v_given) with ordinality g
    where post_id is not null and not exists (select from semantic_outcomes where id = g.id offset 0)
    window picked_first as (
      partition by platform, post_id, item_id order by pick_id is null, ordinality)
    order by platform, post_id, ordinality
    on conflict (platform, post_id) do update set pick_id = excluded.pick_id, arm = excluded.arm
      where post.item_id = excluded.item_id and post.pick_id is null and excluded.pick_id is not null;
  end if;

  with stored as (
    insert into semantic_outcomes (
      id, item_id, platform, occurred_at, metrics, payload, engagement_score, critic_score,
      final_score, rationale, tags, meta, created_at, pick_id, post_id, published_at, arm, rated,
      weight, provisional, revision, evidence, basis, chores, pick_size, status)
    select id, item_id, platform, occurred_at, metrics, payload, engagement_score, critic_score,
           final_score, rationale, tags, meta, (p->'rule'->>'now')::timestamptz, pick_id, post_id,
           published_at, arm, rated, weight, provisional, revision, evidence, basis, chores,
           pick_size,
           case when post_id is null and not provisional and not v_is_queued then 'counted'
                -- A post's only reading needs no election.
                when post_id is not null and weight > 0 and rivals = 1 and not exists (
                  select from semantic_outcomes
                  where platform = g.platform and post_id = g.post_id offset 0) then 'counted'
                else 'superseded' end
    from (select *, count(*) over (partition by platform, post_id) as rivals
          from unnest(v_given) with ordinality order by ordinality) g
    where post_id is null
       or item_id = (select item_id from sl_posts where platform = g.platform and post_id = g.post_id)
    on conflict (id) do nothing
    returning semantic_outcomes as o)
  select coalesce(array_agg(o), '{}') into v_stored from stored;

  if v_is_queued and v_stored <> '{}' then
    insert into sl_queued_outcomes values (v_first.item_id, v_first.id, p->'rule');
    return jsonb_build_object(
      'statuses', jsonb_build_object(v_first.id, 'counted'), 'known', '[]'::jsonb,
      'aggregates', (
        select jsonb_agg(jsonb_set(aggregate::jsonb, '{attempts}', to_jsonb(
          (aggregate->>'attempts')::bigint
          + (select count(*) from sl_queued_outcomes where item_id = v_first.item_id))))
        from sl_candidates where id = v_first.item_id));
  end if;
  v_entering := case when v_is_queued then '{}' else
    sl_count_outcomes(v_stored || sl_dequeue(v_item_ids), p->'rule') end;

  return jsonb_build_object(
    'statuses', (select coalesce(jsonb_object_agg(id, status), '{}')
                 from unnest(v_stored || v_entering)),
    'known', case when cardinality(v_stored) = cardinality(v_given) then '[]' else
      sl_get_outcomes_v1(jsonb_build_object('ids', array(
        select id from unnest(v_given) except select id from unnest(v_stored)))) end,
    'aggregates', (select coalesce(jsonb_agg(aggregate), '[]')
                   from sl_candidates where id = any (v_item_ids)));
end $$;

-- Store new items, each with the first reading of a new post, just as sl_put_items_v2 and then
-- sl_record_outcomes_v1 would. Nobody else can see these rows yet, so each is written once, with no
-- lock and no election. If an item, a post or an outcome's id is taken, nothing is stored.
create function sl_backfill_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, extensions, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_time timestamptz := p->'rule'->>'now';
  v_now bigint := sl_period(v_time);
  v_given semantic_outcomes[] := array(
    select o from jsonb_populate_recordset(null::semantic_outcomes, p->'outcomes') o);
begin
  perform pg_advisory_xact_lock(hashtext('sl_put_items'));

  with item as (
    select * from jsonb_to_recordset(p->'items') i(
      id text, tribe text, kind text, content text, embedding vector, embedding_model text,
      terms text[], metadata jsonb, created_at timestamptz, updated_at timestamptz, appeal float8)),
  stored as (
    insert into semantic_items (
      id, tribe, kind, content, embedding, embedding_model, terms, metadata, created_at, updated_at)
    select id, tribe, kind, content, embedding, embedding_model, terms, metadata,
           created_at, updated_at
    from item)
  insert into semantic_item_scores (
    item_id, tribe, kind, appeal, attempts, score_sum, score_avg, critic_avg, engagement_avg,
    last_score, last_critic_score, last_engagement_score, last_outcome_at, standing, evidence,
    merged_at, revision, updated_at)
  select o.item_id, i.tribe, i.kind, i.appeal, 1, o.final_score, o.final_score, o.critic_score,
         o.engagement_score, o.final_score, o.critic_score, o.engagement_score, o.occurred_at,
         sl_lower_bound(o.evidence),
         (select coalesce(jsonb_object_agg(sl_merged_key(key, v_now), value), '{}')
          from jsonb_each(o.evidence)),
         v_now, 2, v_time
  from unnest(v_given) with ordinality o join item i on i.id = o.item_id order by ordinality;

  -- In the order of sl_record_outcomes_v1, so that the two cannot deadlock.
  insert into sl_posts (platform, post_id, item_id, published_at, dated)
  select platform, post_id, item_id, coalesce(published_at, occurred_at), published_at is not null
  from unnest(v_given) order by platform, post_id;

  insert into semantic_outcomes (
    id, item_id, platform, occurred_at, metrics, payload, engagement_score, critic_score,
    final_score, rationale, tags, meta, created_at, post_id, published_at, rated, evidence, basis,
    chores)
  select id, item_id, platform, occurred_at, metrics, payload, engagement_score, critic_score,
         final_score, rationale, tags, meta, v_time, post_id, published_at, rated, evidence, basis,
         chores
  from unnest(v_given);

  insert into sl_traffic (item_id, day, answers)
  select item_id, (v_time at time zone 'UTC')::date, 1 from unnest(v_given);
  return '{"stored": true}';
exception when unique_violation then
  -- They may be this very call's, if its reply was lost.
  return jsonb_build_object('stored', not exists (
    select from unnest(v_given) g where not exists (
      select from semantic_outcomes where id = g.id and item_id = g.item_id offset 0)));
end $$;

-- Stop counting an outcome; whatever it had superseded counts again. The row stays, so that a
-- redelivery cannot bring it back.
create function sl_retract_outcome_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_old semantic_outcomes;
  v_flipped semantic_outcomes[];
begin
  perform sl_lock_items(array(select item_id from semantic_outcomes where id = p->>'id'));
  select * into v_old from semantic_outcomes where id = p->>'id';
  update semantic_outcomes set status = 'retracted', chores = '{}' where id = v_old.id;
  v_flipped := array(select sl_elect(array[v_old]));
  perform sl_recount(
    array(select o from unnest(v_flipped) o where status = 'counted'),
    array(select o from unnest(v_flipped) o where status = 'superseded'
          union all select v_old where v_old.status = 'counted'),
    p->'rule');
  return (select candidate from sl_candidates where id = v_old.item_id);
end $$;

-- Replace the critic's result, the evidence and the pending tasks of logged outcomes, and give
-- those that have none a time of publication.
create function sl_amend_outcomes_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_ids text[] := array(select o->>'id' from jsonb_array_elements(p->'outcomes') o);
  v_item_ids text[] := array(select distinct item_id from semantic_outcomes where id = any (v_ids));
  v_entering semantic_outcomes[];
  v_leaving semantic_outcomes[];
begin
  perform sl_lock_items(v_item_ids);
  with amended as (
    update semantic_outcomes o set
      critic_score = g.critic_score, final_score = g.final_score, rationale = g.rationale,
      tags = g.tags, meta = g.meta, evidence = g.evidence, basis = g.basis, chores = g.chores,
      published_at = coalesce(o.published_at, g.published_at)
    from jsonb_populate_recordset(null::semantic_outcomes, p->'outcomes') g
    join semantic_outcomes was using (id)
    where o.id = g.id
    returning o as after, was as before,
      o.status = 'counted' and (o.critic_score, o.final_score, o.evidence)
                            <> (was.critic_score, was.final_score, was.evidence) as matters)
  select array_agg(after), array_agg(before) into v_entering, v_leaving from amended where matters;
  perform sl_recount(v_entering, v_leaving, p->'rule');
  return sl_get_candidates_v1(jsonb_build_object('ids', v_item_ids));
end $$;

-- Some of the outcomes whose evidence was derived under other settings than `basis`.
create function sl_list_stale_outcomes_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp set enable_seqscan = off as $$
  select sl_get_outcomes_v1(jsonb_build_object('ids', array(
    select id from semantic_outcomes where basis < p->>'basis'
    union all
    select id from semantic_outcomes where basis > p->>'basis'
    limit (p->>'limit')::integer)))
$$;

-- Have `learn` derive the evidence of these items' outcomes again.
create function sl_mark_outcomes_stale_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  select sl_lock_items(sl_texts(p->'ids'));
  update semantic_outcomes set basis = '' where item_id = any (sl_texts(p->'ids')) and basis <> '';
  select '{}'::jsonb;
$$;

-- The readings of posts, superseded ones too, among each of these items' latest `limit` outcomes.
create function sl_list_readings_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
  select coalesce(jsonb_agg(reading order by reading.id collate "C"), '[]')
  from unnest(sl_texts(p->'ids')) item(id),
       lateral (select * from semantic_outcomes where item_id = item.id
                order by occurred_at desc, seq desc limit (p->>'limit')::integer) o,
       lateral (select o.id, o.item_id, o.platform, o.occurred_at, o.metrics, o.engagement_score,
                       o.post_id, o.published_at) reading
  where o.post_id is not null and o.published_at is not null and o.status <> 'retracted'
    and not (o.provisional or o.rated)
$$;

-- By tribe: how many items there are, and how many changes they have had.
create function sl_count_revisions_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(tribe, counts), '{}')
  from (select tribe, jsonb_build_array(count(*), sum(revision)) as counts
        from semantic_item_scores group by tribe) tribes
$$;

-- A page of the outcomes that have pending tasks.
create function sl_list_chores_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select sl_get_outcomes_v1(jsonb_build_object('ids', array(
    select id from semantic_outcomes where chores <> '{}' and id collate "C" > p->>'after'
    order by id collate "C" limit (p->>'limit')::integer)))
$$;

-- Link a post to an item. `move` changes the item, unless a reading of the post counts. Returns the
-- link as it then stands, which is the old one if that could not be changed.
create function sl_link_post_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_new sl_posts := jsonb_populate_record(null::sl_posts, p->'post');
  v_link jsonb;
  v_read boolean;
begin
  -- This locks an existing row even where it changes nothing, so no reading slips in below.
  insert into sl_posts as post (platform, post_id, item_id, pick_id, arm, published_at)
  values (v_new.platform, v_new.post_id, v_new.item_id, v_new.pick_id, v_new.arm, v_new.published_at)
  on conflict (platform, post_id) do update set
    pick_id = coalesce(post.pick_id, excluded.pick_id),
    arm = case when post.pick_id is null then excluded.arm else post.arm end,
    published_at = case when post.dated then post.published_at else excluded.published_at end,
    dated = true
  where post.item_id = excluded.item_id;

  v_read := exists (select from semantic_outcomes where platform = v_new.platform
                    and post_id = v_new.post_id and status = 'counted');
  update sl_posts
  set item_id = v_new.item_id, pick_id = v_new.pick_id, arm = v_new.arm,
      published_at = v_new.published_at, dated = true
  where platform = v_new.platform and post_id = v_new.post_id and p->'move' = 'true' and not v_read;

  v_link := sl_get_posts_v1(jsonb_build_object('posts', jsonb_build_array(p->'post')))->0;
  -- A pick whose post has been read already is not silent.
  update sl_picks set expires_at = null
  where v_read and id = v_link->>'pick_id' and expires_at is not null;
  return v_link;
end $$;

select sl_secure(
  '{semantic_outcomes, sl_posts, sl_rebuilds, sl_queued_outcomes}',
  '{sl_add_evidence, sl_merge_periods, sl_change_evidence, sl_lower_bound, sl_change_rebuild,
    sl_mark_outcomes_stale_v1, sl_list_readings_v1, sl_count_revisions_v1, sl_fold, sl_reach, sl_refold, sl_save_summary, sl_recount,
    sl_count_first_outcomes, sl_rebuild_summaries_v1, sl_set_standings_v1, sl_get_outcomes_v1,
    sl_get_posts_v1,
    sl_read_background_v1, sl_flip, sl_dequeue, sl_count_outcomes, sl_count_queued,
    sl_elect, sl_record_outcomes_v1, sl_backfill_v1, sl_retract_outcome_v1,
    sl_amend_outcomes_v1, sl_list_stale_outcomes_v1, sl_list_chores_v1, sl_link_post_v1}');


-- =================================================================================================
-- Picks
-- =================================================================================================

-- The decision log: each choice of an item, with its propensity.
create table sl_picks (
  id text primary key,
  item_id text not null references semantic_items on delete cascade,
  tribe text not null,
  policy text not null,  -- 'adaptive' or 'classic'.
  strategy text not null,  -- 'greedy' or 'explore'.
  probability double precision not null,  -- The propensity: the chance that this item was chosen.
  weighted_score double precision not null,  -- The policy's score for the item, in [0, 1].
  arm text,  -- 'policy' or 'holdout', while a holdout is running.
  subject text,  -- The person or conversation that it was for.
  explanation jsonb,  -- The reason, and the estimates for the pick and the runner-up.
  routing jsonb,  -- The route decision, if the select was routed.
  created_at timestamptz not null,
  expires_at timestamptz,  -- When its reward window closes. Null with none, or once answered.
  size bigint  -- For a split, how many people it stands for; 0 if it is for as many as come.
);
create index sl_picks_by_item on sl_picks (item_id, created_at);
create index sl_picks_by_time on sl_picks (created_at);
create index sl_picks_by_expiry on sl_picks (expires_at) where expires_at is not null;

-- Each item's counts by day, which outlive the picks themselves. A day's counts are the sums of its
-- rows.
create table sl_traffic (
  item_id text not null references semantic_items on delete cascade,
  day date not null,  -- In UTC.
  picks bigint not null default 0,
  answers bigint not null default 0,  -- Attempts gained, by the day that they arrived.
  beyond_picks bigint not null default 0,  -- The people whom splits reached, less one for each pick.
  shard bigint not null default 0,
  primary key (item_id, day, shard)
);

-- Add to a day's counts. A writer that finds every row locked starts another, and so never waits.
create function sl_add_traffic(
  p_item_id text, p_day date, p_picks bigint, p_answers bigint, p_beyond_picks bigint default 0)
returns void
language plpgsql set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
begin
  insert into sl_traffic as t (item_id, day, picks, answers, beyond_picks, shard)
  values (p_item_id, p_day, p_picks, p_answers, p_beyond_picks, coalesce(
    (select shard from sl_traffic where item_id = p_item_id and day = p_day
     limit 1 for no key update skip locked), txid_current()))
  on conflict (item_id, day, shard) do update
    set picks = t.picks + p_picks, answers = t.answers + p_answers,
        beyond_picks = t.beyond_picks + p_beyond_picks;
end $$;

-- A pick's JSON. Only that of a split has a `size`, which release 0.1 would refuse.
create function sl_pick_json(k sl_picks) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_json jsonb := to_jsonb(k);
begin
  return case when v_json->>'size' is null then v_json - 'size' else v_json end;
end $$;

-- Sticky assignments: what each subject was given in a pool, and is given again.
create table sl_assignments (
  key text primary key,  -- A hash of the subject and the pool.
  item_ids text[] not null,
  arm text,  -- The subject's side of the holdout.
  seen_at timestamptz not null
);
create index sl_assignments_by_age on sl_assignments (seen_at);

-- ---- Finding the candidates, at a cost that does not grow with the pool or the log --------------

-- The type that vectors of this size are indexed as. HNSW takes up to 2,000 dimensions at full
-- precision.
create function sl_indexed_type(p_dimensions integer) returns text
language sql immutable set search_path = public, pg_temp as $$
  select case when p_dimensions > 2000 then 'halfvec' else 'vector' end
$$;

-- Cosine similarity, mapped to [0, 1]. Null where the two cannot be compared.
create function sl_similarity(p_left vector, p_right vector) returns double precision
language plpgsql immutable strict set search_path = public, extensions, pg_temp as $$
begin
  if vector_dims(p_left) <> vector_dims(p_right) then
    return null;
  end if;
  return nullif(1 - (p_left <=> p_right) / 2, 'NaN');
end $$;

-- A request's pool, as a condition with literals in it: the planner can then use each index.
create function sl_pool_condition(p jsonb, p_id_column text) returns text
language plpgsql stable set search_path = public, pg_temp as $$
begin
  return concat_ws(' and ', 'true',
    'tribe = ' || quote_literal(p->>'tribe'),
    'kind = ' || quote_literal(p->>'kind'),
    case when p->'include_archived' is distinct from 'true' then 'archived_at is null' end,
    case when p->'exclude' <> '[]' then
      format('%I <> all (%L::text[])', p_id_column, sl_texts(p->'exclude')) end,
    case when p ? 'alive_at' then format(
      case p_id_column when 'item_id' then '%s' else
        'exists (select from semantic_item_scores where item_id = id and %s offset 0)' end,
      sl_alive_condition((p->>'alive_at')::timestamptz)) end);
end $$;

-- Approximate nearest neighbours. Sorting is switched off because the planner cannot tell that HNSW
-- is the cheaper way.
create function sl_nearest_by_index(p_pool text, p_query vector, p_limit integer) returns text[]
language plpgsql stable
set search_path = public, extensions, pg_temp set enable_sort = off set jit = off as $$
declare
  v_ids text[];
begin
  perform set_config('hnsw.iterative_scan', 'relaxed_order', true),
          set_config('hnsw.ef_search', least(1000, greatest(100, 2 * p_limit))::text, true);
  execute format(
    'select array(select id from semantic_items where %1$s and vector_dims(embedding) = %2$s
                  order by embedding::%3$s(%2$s) <=> $1::%3$s(%2$s) limit $2)',
    p_pool, vector_dims(p_query), sl_indexed_type(vector_dims(p_query)))
  into v_ids using p_query, p_limit;
  return v_ids;
end $$;

-- The pool's nearest items. HNSW filters after it searches, so in a small pool it misses rows. A
-- small pool is scanned exactly, and so is a large one for which the index came back short.
create function sl_nearest(p_pool text, p_query vector, p_limit integer) returns text[]
language plpgsql stable set search_path = public, extensions, pg_temp as $$
declare
  c_largest_exact_pool constant integer := 2000;
  v_large boolean;
  v_ids text[] := '{}';
begin
  execute format('select exists (select from semantic_items where %s order by tribe offset $1)',
                 p_pool)
  into v_large using c_largest_exact_pool;
  if v_large then
    v_ids := sl_nearest_by_index(p_pool, p_query, p_limit);
  end if;
  if cardinality(v_ids) < p_limit then
    execute format(
      'select array(select id from semantic_items where %s and embedding_space like $3
                    order by embedding <=> $1, id collate "C" limit $2)', p_pool)
    into v_ids using p_query, p_limit, vector_dims(p_query) || ':%';
  end if;
  return v_ids;
end $$;

-- Keyword search: the items that best match the query's terms. Each term brings at most 1,000 rows,
-- so that a word which every item has stays cheap.
create function sl_best_worded(p_pool text, p_terms text[], p_limit integer) returns text[]
language plpgsql stable set search_path = public, pg_temp set enable_seqscan = off as $$
declare
  v_ids text[];
begin
  execute format(
    'select array(
       select id from (
         select distinct hit.* from unnest($1) term,
           lateral (select id, terms from semantic_items
                    where %s and terms @> array[term] limit 1000) hit) hits
       order by (select count(*) from unnest(terms) term where term = any ($1))
                / sqrt(cardinality(terms)) desc, id collate "C"
       limit $2)', p_pool)
  into v_ids using p_terms, p_limit;
  return v_ids;
end $$;

-- The ids of the first summaries that meet a condition, in the given order.
create function sl_first_items(p_condition text, p_order text, p_limit integer) returns text[]
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_ids text[] := '{}';
begin
  if p_limit > 0 then
    execute format(
      'select array(select item_id from semantic_item_scores where %s order by %s limit %s)',
      p_condition, p_order, p_limit)
    into v_ids;
  end if;
  return v_ids;
end $$;

-- A uniform sample: the items that follow `p_start` in the order of their hashes, wrapping round.
create function sl_sample_items(p_condition text, p_start text, p_limit integer) returns text[]
language plpgsql stable set search_path = public, pg_temp as $$
declare
  c_lot constant text := 'md5(item_id) collate "C"';
  v_ids text[] := sl_first_items(
    format('%s and %s >= %L', p_condition, c_lot, p_start), c_lot, p_limit);
begin
  return v_ids || sl_first_items(p_condition, c_lot, p_limit - cardinality(v_ids));
end $$;

-- Some of a request's pool, or all of a small one. The usual request has a plan that is kept.
create function sl_first_of_pool(p jsonb, p_limit integer) returns text[]
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set enable_sort = off set jit = off
set plan_cache_mode = force_generic_plan as $$
begin
  if p->>'tribe' is null or p ? 'alive_at' or p->'exclude' <> '[]' then
    return sl_first_items(
      sl_pool_condition(p, 'item_id'), 'tribe, md5(item_id) collate "C"', p_limit);
  end if;
  return array(
    select item_id from semantic_item_scores
    where tribe = p->>'tribe' and kind = coalesce(p->>'kind', kind)
      and (archived_at is null or p->'include_archived' = 'true')
    order by md5(item_id) collate "C" limit p_limit);
end $$;

-- All that one select reads: the shortlist that `quotas` describes, the subject's earlier
-- assignment, and the policy's models. It never reads the outcome log.
create function sl_shortlist_v1(p jsonb) returns json
language plpgsql stable
set search_path = public, extensions, pg_temp set jit = off
set plan_cache_mode = force_generic_plan as $$
declare
  v_quota record;
  v_query vector := p->>'query_vector';
  v_since date := p->>'pending_since';
  v_assignment sl_assignments;
  v_pool text;
  v_whole boolean;
  v_sample text[];
  v_merit text[] := '{}';
begin
  select * into v_quota from jsonb_to_record(p->'quotas') q(
    whole_pool integer, nearest integer, best_average integer, leaders integer, untried integer,
    sample integer, tried_sample integer);
  if p->>'assignment_key' is not null then
    select * into v_assignment from sl_assignments where key = p->>'assignment_key';
  end if;
  if p->>'tribe' is null then  -- With one tribe stored, naming it lets the indexes serve.
    p := p || (select jsonb_build_object('tribe', case when min(tribe) = max(tribe)
                                                       then min(tribe) end)
               from semantic_items);
  end if;
  if sl_has_lives(p->>'tribe') then
    p := p || jsonb_build_object('alive_at', coalesce((p->>'now')::timestamptz, now()));
  end if;

  v_sample := sl_first_of_pool(p, v_quota.whole_pool + 1);
  v_whole := cardinality(v_sample) <= v_quota.whole_pool;
  if not v_whole then
    v_pool := sl_pool_condition(p, 'item_id');
    v_sample := sl_sample_items(v_pool, p->>'first_lot', v_quota.sample);
    v_merit := sl_first_items(v_pool, 'score_avg desc, seq', v_quota.best_average)
      || sl_first_items(v_pool || ' and standing is not null', 'standing desc, seq',
                        v_quota.leaders)
      || sl_sample_items(v_pool || ' and standing is not null', p->>'first_lot',
                         v_quota.tried_sample)
      || sl_first_items(v_pool || ' and standing is null',
                        'coalesce(head_start, appeal) desc, seq', v_quota.untried)
      || sl_first_items(format('%s and item_id = any (%L)', v_pool, v_assignment.item_ids), 'seq',
                        cardinality(v_assignment.item_ids));
    if v_quota.nearest > 0 and v_query is not null then
      v_sample := v_sample || sl_nearest(sl_pool_condition(p, 'id'), v_query, v_quota.nearest);
    elsif v_quota.nearest > 0 and p->'terms' <> '[]' then
      v_sample := v_sample
        || sl_best_worded(sl_pool_condition(p, 'id'), sl_texts(p->'terms'), v_quota.nearest);
    end if;
  end if;
  if p ? 'alive_at' then
    v_merit := v_merit || sl_absent_items(p, v_whole and v_sample = '{}');
  end if;

  return json_build_object(
    'whole', v_whole,
    'learned', sl_get_models_v1(p),
    'spaces', case when v_query is null then '[]' else sl_vector_spaces(p->>'tribe') end,
    'assignment', case when v_assignment.key is not null then to_json(v_assignment) end,
    'candidates', (
      select coalesce(json_agg(listed order by c.seq), '[]')
      from (select distinct unnest(v_sample || v_merit)) wanted(id),
           lateral (select * from sl_candidates where id = wanted.id offset 0) c,
           lateral (
             select c.item, c.aggregate, c.appeal, c.head_start,
                    case when p ? 'open_picks' then c.evidence
                         else sl_without_open_cells(c.evidence) end as evidence,
                    c.id = any (v_sample) as sampled,
                    case when v_query is null then 0.5
                         else coalesce(sl_similarity(c.embedding, v_query), 0) end as similarity,
                    (select greatest(0, sum(t.picks - t.answers)) from sl_traffic t
                     where t.item_id = c.id and t.day >= v_since) as pending) listed));
end $$;

-- ---- Storing picks ------------------------------------------------------------------------------

-- Keep sl_open_picks in step. A writer merges its change with those of the period's rows that no
-- other has locked, and so never waits.
create function sl_count_open_picks() returns trigger
language plpgsql set search_path = public, pg_temp as $$
declare
  v_opened sl_picks[] := array(select k::sl_picks from new_picks k where expires_at is not null);
  v_closed sl_picks[] := '{}';
  g record;
begin
  if tg_op = 'UPDATE' then
    v_closed := array(select k::sl_picks from old_picks k where expires_at is not null);
  end if;
  for g in
    select (k).item_id, sl_period((k).created_at) as period, coalesce((k).arm, '') as arm,
           sum(sign) as picks, sum(sign * extract(epoch from (k).created_at)) as seconds
    from (select 1, unnest(v_opened) union all select -1, unnest(v_closed)) c(sign, k)
    group by 1, 2, 3
  loop
    with free as (
      delete from sl_open_picks where ctid = any (array(
        select ctid from sl_open_picks where (item_id, period, arm) = (g.item_id, g.period, g.arm)
        for update skip locked))
      returning picks, seconds)
    select g.picks + coalesce(sum(picks), 0), g.seconds + coalesce(sum(seconds), 0)
    into g.picks, g.seconds from free;
    if g.picks <> 0 or g.seconds <> 0 then
      insert into sl_open_picks
      values (g.item_id, g.period, g.arm, g.picks, g.seconds, txid_current());
    end if;
  end loop;
  return null;
end $$;

create trigger sl_count_new_picks after insert on sl_picks
referencing new table as new_picks for each statement execute function sl_count_open_picks();
create trigger sl_count_changed_picks after update on sl_picks
referencing new table as new_picks old table as old_picks
for each statement execute function sl_count_open_picks();

-- Store the picks and count them in the day's traffic, unless another call has given their subject
-- something else meanwhile. It is idempotent by pick id. `models` holds the policy's checkpoint.
create function sl_record_picks_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_stored record;
begin
  if p->>'assignment' is not null then
    insert into sl_assignments as a
    select * from jsonb_populate_record(null::sl_assignments, p->'assignment')
    on conflict (key) do update
      set item_ids = excluded.item_ids, arm = excluded.arm, seen_at = excluded.seen_at
      where a.item_ids in (sl_texts(p->'replacing'), excluded.item_ids);
    if not found then
      return jsonb_build_object('stored', false);
    end if;
  end if;

  for v_stored in
    insert into sl_picks select * from jsonb_populate_recordset(null::sl_picks, p->'picks')
    on conflict (id) do nothing
    returning item_id, (created_at at time zone 'UTC')::date as day, coalesce(size, 1) as people
  loop
    continue when v_stored.people = 0;  -- Its people are counted as their views arrive.
    perform sl_add_traffic(v_stored.item_id, v_stored.day, 1, 0, v_stored.people - 1);
  end loop;
  if p ? 'context' then
    insert into sl_pick_contexts (
      pick_id, tribe, created_at, attributes, words, vector, space, message)
    select k.id, k.tribe, k.created_at, c.attributes, c.words, c.vector, c.space, c.message
    from jsonb_populate_recordset(null::sl_picks, p->'picks') k,
         jsonb_populate_record(null::sl_pick_contexts, p->'context') c
    on conflict (pick_id) do nothing;
  end if;
  if p ? 'models' then  -- One whose `revisions` differ has been written by `learn` meanwhile.
    insert into sl_models as m (name, body)
    select key, value from jsonb_each(p->'models') order by key
    on conflict (name) do update set body = excluded.body
      where m.body->'revisions' is not distinct from excluded.body->'revisions';
  end if;
  return jsonb_build_object('stored', true);
end $$;

-- The picks with these ids.
create function sl_get_picks_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_ids text[] := sl_texts(p->'ids');
begin
  return (select coalesce(jsonb_agg(sl_pick_json(k) order by k.id), '[]')
          from sl_picks k where id = any (v_ids));
end $$;

-- The picks whose reward window has closed with no outcome, oldest first.
create function sl_list_silent_picks_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(sl_pick_json(k) order by (k).expires_at), '[]')
  from (select k from sl_picks k where expires_at <= (p->>'now')::timestamptz
        order by expires_at limit (p->>'limit')::integer) silent
$$;

-- Delete a batch of old picks and idle assignments. A pick stays until its reward window has been
-- dealt with.
create function sl_prune_picks_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  with picks as (
    delete from sl_picks where id in (
      select id from sl_picks where created_at < (p->>'before')::timestamptz and expires_at is null
      limit (p->>'limit')::integer for update skip locked)
    returning 1),
  assignments as (
    delete from sl_assignments where key in (
      select key from sl_assignments where seen_at < (p->>'before')::timestamptz
      limit (p->>'limit')::integer for update skip locked)
    returning 1)
  select jsonb_build_object(
    'removed', (select count(*) from picks) + (select count(*) from assignments))
$$;

select sl_secure(
  '{sl_picks, sl_traffic, sl_assignments}',
  '{sl_indexed_type, sl_similarity, sl_pool_condition, sl_nearest_by_index, sl_nearest,
    sl_best_worded, sl_first_items, sl_sample_items, sl_shortlist_v1, sl_record_picks_v1,
    sl_get_picks_v1, sl_list_silent_picks_v1, sl_prune_picks_v1, sl_count_open_picks,
    sl_add_traffic, sl_pick_json, sl_first_of_pool}');


-- =================================================================================================
-- Events
-- =================================================================================================

-- The idempotency key of each event, kept for as long as its pick takes events.
create table sl_event_ids (
  expires_at timestamptz not null,  -- The same for all of a pick's events on one platform.
  digest bigint not null,  -- A hash of the pick, the platform, the metric and the person.
  primary key (expires_at, digest)
) with (autovacuum_vacuum_scale_factor = 0.05);

-- The events that are yet to be counted. Writers only append, so none waits for another.
create table sl_events (
  seq bigint generated by default as identity primary key,
  tribe text not null,
  pick_id text not null,  -- No foreign key, which would lock the pick for every view.
  platform text not null,
  metric text not null,
  arrived_at timestamptz not null,
  basis text not null  -- Names the settings of the program that received it.
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 10000);

-- Events that have been added up. Each row is ingested as one outcome under its id, and then goes.
create table sl_event_batches (
  id text primary key default gen_random_uuid(),
  tribe text not null,
  pick_id text not null,
  platform text not null,
  counts jsonb not null,  -- By metric.
  occurred_at timestamptz not null,  -- The mean of their times.
  basis text not null
);

-- Store the events that are new, and count them. They come in the order of their ids, so that two
-- deliveries of the same events cannot deadlock.
create function sl_append_events_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_events jsonb := p->'events';
  v_now timestamptz := p->>'now';
  v_basis text := p->>'basis';
  v_count integer := 0;
  e jsonb;
begin
  for place in 0 .. jsonb_array_length(v_events) - 1 loop
    e := v_events->place;
    insert into sl_event_ids values ((e->>'expires_at')::timestamptz, (e->>'digest')::bigint)
    on conflict do nothing;
    continue when not found;
    insert into sl_events (tribe, pick_id, platform, metric, arrived_at, basis)
    values (e->>'tribe', e->>'pick_id', e->>'platform', e->>'metric', v_now, v_basis);
    v_count := v_count + 1;
  end loop;
  return jsonb_build_object('count', v_count);
end $$;

-- Move up to `limit` events into batches: for each pick and period, one of views and one of the rest.
-- Returns every batch that is yet to be dropped, as a row. `tribe` and `basis` may narrow both.
-- Queued outcomes are counted on the way.
create function sl_batch_events_v1(p jsonb) returns json
language plpgsql set search_path = public, pg_temp set jit = off as $$
declare
  v_tribe text := p->>'tribe';
  v_basis text := p->>'basis';
  v_batches sl_event_batches[];
begin
  perform sl_count_queued(array(select item_id from sl_queued_outcomes));
  if exists (select from sl_events
             where (tribe, basis) = (coalesce(v_tribe, tribe), coalesce(v_basis, basis))) then
    perform pg_advisory_xact_lock(hashtext('sl_batch_events'));
    with taken as (
      delete from sl_events where ctid = any (array(
        select ctid from sl_events
        where (tribe, basis) = (coalesce(v_tribe, tribe), coalesce(v_basis, basis))
        limit (p->>'limit')::integer))
      returning tribe, basis, pick_id, platform, metric, date_part('epoch', arrived_at) as second),
    counted as (
      select tribe, basis, pick_id, platform, metric, floor(second / 2700) as period,
             count(*) as events, sum(second) as seconds
      from taken group by 1, 2, 3, 4, 5, 6),
    batched as (
      insert into sl_event_batches as b (tribe, basis, pick_id, platform, counts, occurred_at)
      select tribe, basis, pick_id, platform, jsonb_object_agg(metric, events),
             to_timestamp(sum(seconds) / sum(events))
      from counted group by tribe, basis, pick_id, platform, metric = 'impressions', period
      returning b)
    select array_agg(b) into v_batches from batched;

    perform sl_add_traffic(
      k.item_id, (b.occurred_at at time zone 'UTC')::date, 0, 0, (b.counts->>'impressions')::bigint)
    from unnest(v_batches) b join sl_picks k on k.id = b.pick_id
    where k.size = 0 and b.counts ? 'impressions';
  end if;
  return (
    select coalesce(json_agg(json_build_array(id, pick_id, platform, counts, occurred_at, basis)
                             order by occurred_at), '[]')
    from sl_event_batches
    where (tribe, basis) = (coalesce(v_tribe, tribe), coalesce(v_basis, basis)));
end $$;

-- Delete batches that have been ingested.
create function sl_drop_event_batches_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  delete from sl_event_batches where id in (
    select id from sl_event_batches where id = any (sl_texts(p->'ids')) for update skip locked);
  select '{}'::jsonb;
$$;

-- Delete some of the ids that expired before a time.
create function sl_expire_event_ids_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  with expired as (
    delete from sl_event_ids where ctid = any (array(
      select ctid from sl_event_ids where expires_at < (p->>'before')::timestamptz
      order by expires_at limit (p->>'limit')::integer))
    returning 1)
  select jsonb_build_object('count', count(*)) from expired
$$;

select sl_secure(
  '{sl_event_ids, sl_events, sl_event_batches}',
  '{sl_append_events_v1, sl_batch_events_v1, sl_drop_event_batches_v1, sl_expire_event_ids_v1}');


-- =================================================================================================
-- Lives
-- =================================================================================================

create index sl_scores_with_lives on semantic_item_scores (tribe) where has_life;

-- Whether any item of the tribe has a life or, with no tribe, any item at all.
create function sl_has_lives(p_tribe text) returns boolean
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set plan_cache_mode = force_generic_plan as $$
begin
  if p_tribe is null then
    return exists (select from semantic_item_scores where has_life);
  end if;
  return p_tribe is not distinct from (
    select min(tribe) from semantic_item_scores where has_life and tribe >= p_tribe);
end $$;

-- An expression on a row of semantic_item_scores: when the item has both started and rested.
create function sl_free_at_expression() returns text
language sql immutable set search_path = public, pg_temp as $$
  select $sql$ greatest(starts_at, case when rest_hours > 0 then
    rest_hours * interval '1 hour' + greatest(used_at, (
      select max(published_at) from sl_posts where item_id = semantic_item_scores.item_id)) end) $sql$
$$;

-- A condition on such a row: that the item is neither spent nor ended.
create function sl_lasting_condition(p_now timestamptz) returns text
language sql stable set search_path = public, pg_temp as $$
  select format($sql$ (coalesce(ends_at > %L, true) and (not single_use or used_at is null
    and not exists (
      select from sl_posts where item_id = semantic_item_scores.item_id offset 0))) $sql$, p_now)
$$;

-- And that it may be offered. `Life.absence` is the same rule in Python.
create function sl_alive_condition(p_now timestamptz) returns text
language sql stable set search_path = public, pg_temp as $$
  select format('(not has_life or %s and coalesce(%s <= %L, true))',
                sl_lasting_condition(p_now), sl_free_at_expression(), p_now)
$$;

-- Of a request's items that are outside their life, a sample of the tried ones, which tell the
-- pool's level. If none is left to offer, also the first to come back, which tell why.
create function sl_absent_items(p jsonb, p_none_left boolean) returns text[]
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_now timestamptz := p->>'alive_at';
  v_limit integer := coalesce((p->>'absent')::integer, 0);
  v_absent text := format('%s and has_life and not %s',
                          sl_pool_condition(p - 'alive_at', 'item_id'), sl_alive_condition(v_now));
begin
  return sl_first_items(v_absent || ' and standing is not null', 'md5(item_id) collate "C"', v_limit)
    || sl_first_items(
         v_absent,
         format('case when %1$s and coalesce(%2$s < ends_at, true) then %2$s end, seq',
                sl_lasting_condition(v_now), sl_free_at_expression()),
         case when p_none_left then v_limit else 0 end);
end $$;

-- An item's latest pick. Once its picks have been pruned, the day of it.
create function sl_last_picked_at(p_item_id text) returns timestamptz
language plpgsql stable set search_path = public, pg_temp set enable_seqscan = off as $$
begin
  return coalesce(
    (select max(created_at) from sl_picks where item_id = p_item_id),
    (select max(day)::timestamp at time zone 'UTC' from sl_traffic
     where item_id = p_item_id and picks > 0));
end $$;

-- As sl_put_items_v1, which leaves lives as they are, and with each item's life.
create function sl_put_items_v2(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_ids text[] := array(select r->>'id' from jsonb_array_elements(p->'items') r);
begin
  perform sl_put_items_v1(p);
  update semantic_item_scores s
  set has_life = r.life is not null, single_use = coalesce(l.single_use, false),
      starts_at = l.starts_at, ends_at = l.ends_at, rest_hours = coalesce(l.rest_hours, 0),
      used_at = greatest(s.used_at, sl_last_picked_at(s.item_id))
  from jsonb_to_recordset(p->'items') r(id text, life jsonb),
       jsonb_to_record(coalesce(r.life, '{}')) l(
         single_use boolean, starts_at timestamptz, ends_at timestamptz, rest_hours float8)
  where s.item_id = any (v_ids) and s.item_id = r.id and (s.has_life or r.life is not null);
  return '{}';
end $$;

-- Make imported items single-use. Their posts' time is copied, so that a select can pass over a
-- long history without looking up each post.
create function sl_mark_single_use_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_ids text[] := sl_texts(p->'ids');
begin
  perform sl_lock_items(v_ids);
  update semantic_item_scores s
  set has_life = true, single_use = true,
      used_at = greatest(s.used_at, sl_last_picked_at(s.item_id),
                         (select max(published_at) from sl_posts where item_id = s.item_id))
  where s.item_id = any (v_ids) and not (s.single_use and s.used_at is not null);
  return '{}';
end $$;

-- As sl_record_picks_v1, for picks of which some have a life. Nothing is stored if one of those is
-- now outside it. The items' locks make concurrent calls take turns.
create function sl_record_uses_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_ids text[] := array(select k->>'item_id' from jsonb_array_elements(p->'picks') k);
  v_now timestamptz := p->'picks'->0->>'created_at';
  v_reply jsonb;
begin
  perform sl_lock_items(v_ids);
  if exists (select from sl_picks where id = p->'picks'->0->>'id') then  -- It was sent again.
    return jsonb_build_object('stored', true);
  end if;
  if sl_first_items(format('item_id = any (%L) and not %s', v_ids, sl_alive_condition(v_now)),
                    'item_id', 1) <> '{}' then
    return jsonb_build_object('stored', false);
  end if;
  v_reply := sl_record_picks_v1(p);
  update semantic_item_scores set used_at = greatest(used_at, v_now)
  where item_id = any (v_ids) and has_life and v_reply->'stored' = 'true';
  return v_reply;
end $$;

select sl_secure(
  '{}',
  '{sl_life_json, sl_has_lives, sl_free_at_expression, sl_lasting_condition, sl_alive_condition,
    sl_absent_items, sl_last_picked_at, sl_put_items_v2, sl_mark_single_use_v1, sl_record_uses_v1}');


-- =================================================================================================
-- Jobs
-- =================================================================================================

-- One lease for each scheduled job, so that one run works at a time.
create table sl_jobs (
  job text primary key,
  holder text,  -- Null once the lease is given up.
  leased_until timestamptz,
  cursor jsonb not null default '{}'  -- Where the last run stopped.
);

-- The records of each job's latest runs.
create table sl_runs (
  seq bigint generated by default as identity primary key,
  job text not null,
  record jsonb not null  -- Its status, times, counts and problems.
);
create index sl_runs_by_job on sl_runs (job, seq);

-- Learned state by name: priors, text models, each tribe's state and the loop's survey.
create table sl_models (
  name text primary key,
  body jsonb not null
);

-- Take or renew a job's lease, and return it with its cursor. Null while someone else holds it.
create function sl_take_lease_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_jobs as j (job, holder, leased_until)
  values (p->>'job', p->>'holder', (p->>'until')::timestamptz)
  on conflict (job) do update set holder = excluded.holder, leased_until = excluded.leased_until
    where j.holder is null or j.holder = excluded.holder
       or j.leased_until <= (p->>'now')::timestamptz
  returning jsonb_build_object(
    'job', j.job, 'holder', j.holder, 'until', j.leased_until, 'cursor', j.cursor)
$$;

-- Save the cursor. Given a finished run, also record it, trim the job's history and give up the
-- lease. `held` is false if the lease was lost.
create function sl_save_lease_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_job text := p->'lease'->>'job';
  v_record jsonb := nullif(p->'finished', 'null');
begin
  update sl_jobs
  set cursor = p->'lease'->'cursor', holder = case when v_record is null then holder end
  where job = v_job and holder = p->'lease'->>'holder';
  if not found then
    return jsonb_build_object('held', false);
  end if;
  if v_record is not null then
    insert into sl_runs (job, record) values (v_job, v_record);
    delete from sl_runs where seq in (
      select seq from sl_runs where job = v_job order by seq desc offset (p->>'keep')::integer);
  end if;
  return jsonb_build_object('held', true);
end $$;

-- The records of all jobs' runs, newest first.
create function sl_list_runs_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(record order by seq desc), '[]') from sl_runs
$$;

-- The models with these names, by name.
create function sl_get_models_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_names text[] := sl_texts(p->'models');
begin
  return (select coalesce(jsonb_object_agg(name, body), '{}')
          from sl_models where name = any (v_names));
end $$;

-- Insert or replace models.
create function sl_put_models_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_models (name, body)
  select key, value from jsonb_each(p->'models') order by key
  on conflict (name) do update set body = excluded.body;
  select '{}'::jsonb;
$$;

select sl_secure(
  '{sl_jobs, sl_runs, sl_models}',
  '{sl_take_lease_v1, sl_save_lease_v1, sl_list_runs_v1, sl_get_models_v1, sl_put_models_v1}');


-- =================================================================================================
-- Contexts
-- =================================================================================================

-- The context of a pick: the person's attributes, and what is learned from of their message.
create table sl_pick_contexts (
  pick_id text primary key references sl_picks on delete cascade,
  seq bigint generated by default as identity,
  tribe text not null,  -- These two are copied from the pick, to be indexed.
  created_at timestamptz not null,
  attributes jsonb not null,
  words jsonb not null,  -- The hashes of the message's words, if it was not embedded.
  vector text,  -- The message's embedding, a byte for each dimension, in base64.
  space text,  -- The model that made it.
  message text  -- Null unless the user asked for it to be kept, and once it has expired.
);
create index sl_pick_contexts_by_tribe on sl_pick_contexts (tribe, created_at, seq);
create index sl_pick_contexts_by_message on sl_pick_contexts (created_at) where message is not null;

-- What a pick has earned under the objective, on all platforms. No row if it has no result.
-- Its signals are on another scale, and stand only while it has earned nothing else.
create function sl_pick_reward(p_pick_id text)
returns table (exposure double precision, reward double precision, source text)
language sql stable rows 1 set search_path = public, pg_temp as $$
  select coalesce(nullif(sum((value->2)::float8) filter (where kind in ('rate', 'views')), 0),
                  nullif(sum((value->2)::float8) filter (where kind = 'score'), 0), 1),
         sum((value->3)::float8),
         case when bool_and(kind = 'silent') then 'silence'
              when bool_or(platform = 'signals') then 'signals' else 'metrics' end
  from (select o.platform, kind, value,
               bool_or(o.platform <> 'signals' and (value->3)::float8 <> 0) over () as has_earned
        from semantic_outcomes o, jsonb_each(o.evidence), split_part(key, '|', 2) kind
        where o.pick_id = p_pick_id and o.status = 'counted'
          and kind in ('rate', 'views', 'acts', 'loose', 'count', 'score', 'silent')) cells
  where not (has_earned and platform = 'signals')
  having count(*) > 0
$$;

-- A tribe's latest results in context: up to `limit`, from its latest `picks` picks that had one.
-- Oldest first, each as a row. A reward window that `learn` has yet to close is a silence already.
create function sl_list_results_in_context_v1(p jsonb) returns json
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
begin
  return (
    select coalesce(json_agg(result order by created_at, seq), '[]')
    from (
      select c.created_at, c.seq, json_build_array(
               k.item_id, extract(epoch from c.created_at)::float8 / 86400, k.probability,
               coalesce(r.exposure, 1), coalesce(r.reward, 0), coalesce(r.source, 'silence'),
               c.attributes, c.words, c.vector, c.space, k.size) as result
      from (select * from sl_pick_contexts
            where tribe = p->>'tribe' and created_at <= (p->>'before')::timestamptz
            order by created_at desc, seq desc limit (p->>'picks')::integer) c
      cross join lateral (select * from sl_picks where id = c.pick_id offset 0) k
      left join lateral (
        select * from sl_pick_reward(c.pick_id)
        where exists (select from semantic_outcomes where pick_id = c.pick_id) offset 0) r on true
      where r.source is not null or k.expires_at is not null
      order by c.created_at desc, c.seq desc limit (p->>'limit')::integer) latest);
end $$;

-- A shortlist, with the tribe's context model. A young model names the count of attempts at which
-- it wants to be fitted again, and from then on its results come too.
create function sl_shortlist_in_context_v1(p jsonb) returns json
language plpgsql stable set search_path = public, pg_temp set jit = off as $$
declare
  v_tribe text := coalesce(
    p->>'tribe', (select case when min(tribe) = max(tribe) then min(tribe) end from semantic_items));
  v_model jsonb := (select body from sl_models where name = 'context:' || v_tribe);
  v_attempts bigint := 0;
  v_results json;
begin
  if v_tribe is not null and (v_model is null or v_model->>'refit_at' is not null) then
    v_attempts := (select coalesce(sum(attempts), 0) from semantic_item_scores where tribe = v_tribe);
    if v_attempts >= coalesce((v_model->>'refit_at')::bigint, 0) then
      v_results := sl_list_results_in_context_v1(jsonb_build_object(
        'tribe', v_tribe, 'before', p->'results_before', 'limit', p->'limit', 'picks', p->'picks'));
    end if;
  end if;
  return json_build_object(
    'shortlist', sl_shortlist_v1(p), 'tribe', v_tribe, 'results', v_results,
    'attempts', case when v_results is null then 0 else v_attempts end,
    'learned', case when v_model is null then '{}'
                    else json_build_object('context:' || v_tribe, v_model) end);
end $$;

-- For each tribe that has a context model: its count of revisions, and what the model records of
-- its last fit by `learn`.
create function sl_list_context_states_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(tribe, jsonb_build_array(
           (select coalesce(sum(revision), 0) from semantic_item_scores s where s.tribe = m.tribe),
           body->'revisions', body->'learned_at', body->'settles_at', body->'results')), '{}')
  from (select substr(name, 9) as tribe, body from sl_models where name like 'context:%') m
$$;

-- Blank a batch of the messages that were kept as text before a time.
create function sl_forget_messages_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  with forgotten as (
    update sl_pick_contexts set message = null where pick_id in (
      select pick_id from sl_pick_contexts
      where message is not null and created_at < (p->>'before')::timestamptz
      limit (p->>'limit')::integer for update skip locked)
    returning 1)
  select jsonb_build_object('count', count(*)) from forgotten
$$;

select sl_secure(
  '{sl_pick_contexts}',
  '{sl_pick_reward, sl_list_results_in_context_v1, sl_shortlist_in_context_v1,
    sl_list_context_states_v1, sl_forget_messages_v1}');


-- =================================================================================================
-- Routing
-- =================================================================================================

-- A route describes one kind of message and leads to a tribe.
create table sl_routes (
  id text primary key,
  seq bigint generated by default as identity,
  body jsonb not null  -- Its description, examples, tribe, keywords and patterns.
);

-- One row, once routes were defined.
create table sl_route_set (
  singleton boolean primary key default true check (singleton),
  version text not null,  -- A warm process compares its cached copy's version with this one.
  out_of_scope jsonb not null,  -- Examples of messages that belong to no route.
  revision bigint not null default 0  -- Counts the changes to sl_route_corrections.
);

-- The embeddings of the routes' texts. Python fits its scorer to all of them at once, so they are
-- never searched here.
create table sl_route_vectors (
  model text,  -- The embedding model.
  digest text,  -- A hash of the text.
  vector text not null,  -- Packed, and opaque to SQL.
  primary key (model, digest)
);

-- Each conversation's current route.
create table sl_conversations (
  subject text primary key,
  route_id text not null,
  seen_at timestamptz not null,
  earlier jsonb  -- The routes that keys for other tribes hold for the subject. See sl_held_routes.
);
create index sl_conversations_by_time on sl_conversations (seen_at);

-- Messages that found no route, from which content gaps are reported.
create table sl_unmatched (
  id text primary key,  -- The same for messages that differ only in case and spacing.
  message text not null,  -- As it was first spelt.
  count bigint not null,
  last_seen_at timestamptz not null,
  last_call text not null,  -- The idempotency key of the last call that added to the count.
  model text,  -- The embedding model.
  vector text  -- Packed, as in sl_route_vectors.
);
create index sl_unmatched_by_time on sl_unmatched (last_seen_at);

-- Apply a definition of routes, and delete the vectors whose texts are not among `digests`.
create function sl_put_routes_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_definition jsonb := p->'definition';
  v_out_of_scope jsonb := nullif(v_definition->'out_of_scope', 'null');
begin
  -- First, because this row's lock makes concurrent definitions take turns.
  insert into sl_route_set as s (version, out_of_scope)
  values (p->>'version', coalesce(v_out_of_scope, '[]'))
  on conflict (singleton) do update
    set version = excluded.version, out_of_scope = coalesce(v_out_of_scope, s.out_of_scope);

  delete from sl_routes where (v_definition->'replace_all')::boolean;
  insert into sl_routes (id, body)
  select route->>'id', route
  from jsonb_array_elements(v_definition->'routes') with ordinality as given (route, place)
  order by place
  on conflict (id) do update set body = excluded.body;

  delete from sl_route_vectors v
  where not exists (select from jsonb_array_elements_text(p->'digests') d where d = v.digest);
  return '{}';
end $$;

-- Insert or replace one embedding model's vectors.
create function sl_put_route_vectors_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_route_vectors (model, digest, vector)
  select p->>'model', key, value from jsonb_each_text(p->'vectors') order by key
  on conflict (model, digest) do update set vector = excluded.vector;
  select '{}'::jsonb;
$$;

-- All that routing a message reads: the routes and their vectors, unless the caller's copy is at
-- the current version, and the subject's route if it was seen after `since`.
create function sl_get_routing_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_set sl_route_set;
  v_table jsonb;
begin
  select * into v_set from sl_route_set;
  if coalesce(v_set.version, '') is distinct from p->>'known_version' then
    v_table := jsonb_build_object(
      'version', coalesce(v_set.version, ''),
      'out_of_scope', coalesce(v_set.out_of_scope, '[]'),
      'routes', (select coalesce(jsonb_agg(body order by seq), '[]') from sl_routes),
      'vectors', (select coalesce(jsonb_object_agg(digest, vector), '{}')
                  from sl_route_vectors where model = p->>'model'));
  end if;
  return jsonb_build_object(
    'table', v_table,
    'current', (select route_id from sl_conversations
                where subject = p->>'subject' and seen_at > (p->>'since')::timestamptz));
end $$;

-- Remember a conversation's route.
create function sl_hold_route_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_conversations (subject, route_id, seen_at)
  values (p->>'subject', p->>'route_id', (p->>'now')::timestamptz)
  on conflict (subject) do update set route_id = excluded.route_id, seen_at = excluded.seen_at;
  select '{}'::jsonb;
$$;

-- Forget a conversation's route.
create function sl_release_route_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  delete from sl_conversations where subject = p->>'subject';
  select '{}'::jsonb;
$$;

-- Count an unmatched message. A call that is sent twice in a row counts once.
create function sl_add_unmatched_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_unmatched as u (id, message, count, last_seen_at, last_call, model, vector)
  select id, message, count, last_seen_at, p->>'call', model, vector
  from jsonb_populate_record(null::sl_unmatched, p->'message')
  on conflict (id) do update
    set count = u.count + excluded.count, last_seen_at = excluded.last_seen_at,
        last_call = excluded.last_call, model = excluded.model, vector = excluded.vector
    where u.last_call <> excluded.last_call;
  select '{}'::jsonb;
$$;

-- The unmatched messages seen after `since`: the most frequent first, then the newest.
create function sl_list_unmatched_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(
    jsonb_agg(to_jsonb(u) - 'last_call' order by count desc, last_seen_at desc, id collate "C"),
    '[]')
  from (
    select * from sl_unmatched where last_seen_at > (p->>'since')::timestamptz
    order by count desc, last_seen_at desc, id collate "C" limit (p->>'limit')::integer
  ) u
$$;

-- Delete the conversations and unmatched messages not seen since the given times.
create function sl_expire_routing_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  with conversations as (
    delete from sl_conversations where seen_at <= (p->>'conversations')::timestamptz returning 1
  ), unmatched as (
    delete from sl_unmatched where last_seen_at <= (p->>'unmatched')::timestamptz returning 1
  )
  select jsonb_build_object(
    'conversations', (select count(*) from conversations),
    'unmatched', (select count(*) from unmatched))
$$;

select sl_secure(
  '{sl_routes, sl_route_set, sl_route_vectors, sl_conversations, sl_unmatched}',
  '{sl_put_routes_v1, sl_put_route_vectors_v1, sl_get_routing_v1, sl_hold_route_v1,
    sl_release_route_v1, sl_add_unmatched_v1, sl_list_unmatched_v1, sl_expire_routing_v1}');


-- =================================================================================================
-- Signals
-- =================================================================================================

-- The tribe record: what a tribe has learned from its signals and outcomes. Whoever adds signals
-- to a tribe locks its row, so their numbers have no gaps and commit in order.
create table sl_tribes (
  tribe text primary key,
  signals bigint not null default 0,  -- How many it has, and so the last one's number.
  first_signal_at timestamptz,
  progress jsonb not null default '{}',  -- How far each tier of reflection has read, and when.
  playbook jsonb,  -- Its claims, lessons and tensions.
  survey jsonb,  -- Its wording tests' statistics, with a fingerprint of the items tested.
  holder text,  -- These two are the lease on reflection.
  leased_until timestamptz,
  playbook_additions jsonb  -- What release 0.1 cannot read of the playbook, such as its exemplars.
);

-- Typed feedback, such as gratitude or a correction. Rows are never deleted.
create table sl_signals (
  tribe text not null references sl_tribes on delete cascade,
  number bigint not null,  -- Its place among the tribe's signals, from 1.
  batch_id text not null,  -- The idempotency key of the call that brought it.
  type text not null,
  evidence text not null,  -- What was said or done.
  confidence double precision not null,  -- In [0, 1].
  source text not null,  -- 'user', or 'self' for an agent's view of its own work.
  pick_id text,  -- No foreign keys: signals outlive picks.
  item_id text,
  subject text,
  created_at timestamptz not null,
  primary key (tribe, number)
);
create index sl_signals_by_batch on sl_signals (tribe, batch_id);
create index sl_signals_by_pick on sl_signals (pick_id, number) where pick_id is not null;

-- The JSON form of a signal.
create function sl_signal_json(s sl_signals) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select to_jsonb(s) - 'tribe' - 'batch_id'
$$;

-- A tribe's ledger: its count of signals, its state and the progress of reflection. These tell
-- whether it has work to do.
create function sl_ledger(p_tribe text) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select jsonb_strip_nulls(jsonb_build_object(
    'tribe', p_tribe, 'signals', t.signals, 'first_signal_at', t.first_signal_at,
    'progress', t.progress,
    'state', (select body from sl_models where name = 'state:' || p_tribe)))
  from (select) one_row left join sl_tribes t on t.tribe = p_tribe
$$;

-- A page of a tribe's signals, numbered above `after`.
create function sl_read_signals_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_tribe text := p->>'tribe';
  v_after bigint := p->>'after';
  v_last bigint := v_after + (p->>'limit')::integer;
begin
  return (select coalesce(jsonb_agg(sl_signal_json(s) order by number), '[]') from sl_signals s
          where tribe = v_tribe and number > v_after and number <= v_last);
end $$;

-- The ledger, the oldest signals not yet applied to the tribe's state, and the signals on each pick
-- that those or the offered ones mention.
create function sl_get_backlog_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_tribe text := p->>'tribe';
  v_ledger jsonb := sl_ledger(v_tribe);
  v_signals jsonb := sl_read_signals_v1(
    p || jsonb_build_object('after', coalesce(v_ledger->'state'->'signals', '0')));
begin
  return jsonb_build_object('ledger', v_ledger, 'signals', v_signals, 'by_pick', (
    select coalesce(jsonb_object_agg(pick.id, on_pick.signals), '{}')
    from (select distinct e->>'pick_id' as id
          from jsonb_array_elements(v_signals || coalesce(p->'signals', '[]')) e) pick,
    lateral (
      select jsonb_agg(signal order by number) as signals
      from (select number, sl_signal_json(s) as signal from sl_signals s
            where pick_id = pick.id and tribe = v_tribe
            order by number limit (p->>'per_pick')::integer) earliest) on_pick
    where on_pick.signals is not null));
end $$;

-- Number and store a batch of signals, and return the backlog. It is idempotent by batch id.
create function sl_add_signals_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_tribe text := p->>'tribe';
  v_batch text := p->>'batch_id';
  v_before bigint;
  v_duplicate boolean;
begin
  insert into sl_tribes (tribe) values (v_tribe) on conflict do nothing;
  select signals into v_before from sl_tribes where tribe = v_tribe for no key update;
  v_duplicate := exists (select from sl_signals where tribe = v_tribe and batch_id = v_batch);
  if not v_duplicate then
    insert into sl_signals (tribe, number, batch_id, type, evidence, confidence, source,
                            pick_id, item_id, subject, created_at)
    select v_tribe, v_before + s.ordinality, v_batch, type, evidence, confidence, source,
           pick_id, item_id, subject, created_at
    from jsonb_populate_recordset(null::sl_signals, p->'signals') with ordinality s;
    update sl_tribes
    set signals = v_before + jsonb_array_length(p->'signals'),
        first_signal_at = coalesce(first_signal_at, (p->'signals'->0->>'created_at')::timestamptz)
    where tribe = v_tribe;
  end if;
  return sl_get_backlog_v1(p) || jsonb_build_object('duplicate', v_duplicate);
end $$;

-- Store a tribe's state, unless the stored one covers at least as many signals. It lives among the
-- models, where a select finds it in its one read.
create function sl_save_state_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_models as m (name, body) values ('state:' || (p->>'tribe'), p->'state')
  on conflict (name) do update set body = excluded.body
    where (m.body->>'signals')::bigint < (excluded.body->>'signals')::bigint;
  select '{}'::jsonb;
$$;

-- The ledgers of the tribes with a backlog, or with signals that deep reflection has not read.
create function sl_list_open_ledgers_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(sl_ledger(t.tribe)), '[]')
  from sl_tribes t left join sl_models m on m.name = 'state:' || t.tribe
  where t.signals > coalesce((t.progress->>'deep_read')::bigint, 0)
     or t.signals > coalesce((m.body->>'signals')::bigint, 0)
$$;

-- The items with the most signals numbered above `after`, with their counts by type.
create function sl_find_hotspots_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_tribe text := p->>'tribe';
  v_after bigint := p->>'after';
begin
  return (
    select coalesce(jsonb_agg(
      jsonb_build_object('item_id', item_id, 'counts', counts,
                         'excerpt', left(i.content, (p->>'excerpt')::integer))
      order by total desc, item_id collate "C"), '[]')
    from (select item_id, jsonb_object_agg(type, signals) as counts, sum(signals) as total
          from (select item_id, type, count(*) as signals from sl_signals
                where tribe = v_tribe and number > v_after and item_id is not null
                group by item_id, type) by_type
          group by item_id
          order by total desc, item_id collate "C" limit (p->>'limit')::integer) busiest
    join semantic_items i on i.id = item_id);
end $$;

-- The tribe record: its ledger, playbook and survey, with the survey of the whole loop.
create function sl_get_dossier_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select jsonb_build_object(
    'ledger', sl_ledger(p->>'tribe'),
    'playbook', coalesce(t.playbook, jsonb_build_object('tribe', p->>'tribe')),
    'survey', coalesce(t.survey, '{}'),
    'loop_survey', coalesce((select body from sl_models where name = 'survey'), '{}'))
  from (select) one_row left join sl_tribes t on t.tribe = p->>'tribe'
$$;

-- Take the lease on a tribe's reflection, and return its record: null while someone else holds it.
create function sl_lease_dossier_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
begin
  insert into sl_tribes as t (tribe, holder, leased_until)
  values (p->>'tribe', p->>'holder', (p->>'until')::timestamptz)
  on conflict (tribe) do update set holder = excluded.holder, leased_until = excluded.leased_until
    where t.holder is null or t.holder = excluded.holder
       or t.leased_until <= (p->>'now')::timestamptz;
  return jsonb_build_object('dossier', case when found then sl_get_dossier_v1(p) end);
end $$;

-- Store a reflection's progress and playbook, if its lease is still held. The holder stays on
-- record, with its time run out, which makes the commit idempotent.
create function sl_commit_reflection_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
begin
  update sl_tribes
  set progress = p->'progress', playbook = p->'playbook', leased_until = '-infinity'
  where tribe = p->'playbook'->>'tribe' and holder = p->>'holder';
  return jsonb_build_object('held', found);
end $$;

-- The tribes whose tried items have changed since their survey, each with its new fingerprint.
-- Only release 0.1 calls it.
create function sl_list_stale_surveys_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(tribe, coalesce(tried.stamp, '0')), '{}')
  from (select s.tribe, sum(jsonb_hash_extended(
                 s.evidence, hashtextextended(concat(i.id, i.kind, i.content), 0)))::text as stamp
        from semantic_item_scores s join semantic_items i on i.id = s.item_id
        where s.attempts > 0 group by s.tribe) tried
  full join (select tribe, survey->>'stamp' as stamp from sl_tribes where survey is not null) kept
    using (tribe)
  where kept.stamp is distinct from coalesce(tried.stamp, '0')
$$;

-- The tribes whose tried items have changed since their survey, each with how many it has, and with
-- its count of revisions now and then.
create function sl_list_stale_surveys_v2(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(tribe, jsonb_build_array(
           coalesce(items, 0), coalesce(revisions, 0), coalesce(stamp, ''))), '{}')
  from (select tribe, count(*) as items, sum(revision) as revisions
        from semantic_item_scores where attempts > 0 group by tribe) tried
  full join (select tribe, survey->>'stamp' as stamp from sl_tribes where survey is not null) kept
    using (tribe)
  where stamp is distinct from coalesce(revisions, 0)::text
$$;

-- Insert or replace tribes' surveys.
create function sl_put_surveys_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_tribes (tribe, survey)
  select key, value from jsonb_each(p->'surveys') order by key
  on conflict (tribe) do update set survey = excluded.survey;
  select '{}'::jsonb;
$$;

-- Make the shared surveys anew, each as the sum of its tribes' statistics for each wording feature.
-- A tribe belongs to the first of `patterns` that it matches, or else to the loop's own survey.
create function sl_total_surveys_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  with shared as (
    select 'survey@' || pattern as name, place,
           replace(regexp_replace(pattern, '([%_\\])', '\\\1', 'g'), '*', '%') as tribes
    from unnest(sl_texts(p->'patterns')) with ordinality given(pattern, place)
    union all
    select 'survey', null, '%'),
  cells as (
    select own.name, c.key as feature, e.place, sum(e.value::float8) as total
    from sl_tribes,
         lateral (select name from shared where tribe like tribes order by place limit 1) own,
         jsonb_each(survey->'contrasts') c,
         jsonb_array_elements(c.value) with ordinality e(value, place)
    group by 1, 2, 3),
  features as (
    select name, feature, jsonb_agg(total order by place) as sums from cells group by 1, 2)
  insert into sl_models (name, body)
  select name, jsonb_build_object('contrasts', (
    select coalesce(jsonb_object_agg(feature, sums), '{}') from features where name = shared.name))
  from shared order by name
  on conflict (name) do update set body = excluded.body;
  select '{}'::jsonb;
$$;

select sl_secure(
  '{sl_tribes, sl_signals}',
  '{sl_signal_json, sl_ledger, sl_read_signals_v1, sl_get_backlog_v1, sl_add_signals_v1,
    sl_save_state_v1, sl_list_open_ledgers_v1, sl_find_hotspots_v1, sl_get_dossier_v1,
    sl_lease_dossier_v1, sl_commit_reflection_v1, sl_list_stale_surveys_v1, sl_put_surveys_v1,
    sl_list_stale_surveys_v2, sl_total_surveys_v1}');

-- What release 0.1 cannot read of a signal. Its row in sl_signals has the subject, and holds the
-- nearest type that 0.1 knows. Only a signal that has such details has a row here.
create table sl_signal_details (
  tribe text not null,
  number bigint not null,
  type text not null,
  has_evidence boolean not null,  -- If not, sl_signals.evidence holds a placeholder.
  user_snippets text[] not null,
  assistant_snippets text[] not null,
  primary key (tribe, number),
  foreign key (tribe, number) references sl_signals on delete cascade
);

-- A playbook as it was before a change. It names signals by number, and holds none of their words.
create table sl_snapshots (
  tribe text not null references sl_tribes on delete cascade,
  number bigint not null,
  playbook jsonb not null,
  primary key (tribe, number)
);

-- A list of signals in their JSON form, with their details laid over them.
create function sl_with_details(p_tribe text, p_signals jsonb, p_snippets boolean) returns jsonb
language plpgsql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
begin
  return (
    select coalesce(jsonb_agg(s.signal || jsonb_strip_nulls(jsonb_build_object(
             'type', d.type,
             'evidence', case when not d.has_evidence then '' end,
             'user_snippets', case when p_snippets then d.user_snippets end,
             'assistant_snippets', case when p_snippets then d.assistant_snippets end))
           order by s.place), '[]')
    from jsonb_array_elements(p_signals) with ordinality s(signal, place)
    left join lateral (select * from sl_signal_details
                       where tribe = p_tribe and number = (s.signal->>'number')::bigint
                       offset 0) d on true);
end $$;

-- A backlog with its signals' own types. Their snippets are left out, for their size.
create function sl_detailed_backlog(p_backlog jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_tribe text := p_backlog->'ledger'->>'tribe';
begin
  return p_backlog || jsonb_build_object(
    'signals', sl_with_details(v_tribe, p_backlog->'signals', false),
    'by_pick', (select coalesce(jsonb_object_agg(key, sl_with_details(v_tribe, value, false)), '{}')
                from jsonb_each(p_backlog->'by_pick')));
end $$;

create function sl_get_backlog_v2(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select sl_detailed_backlog(sl_get_backlog_v1(p))
$$;

-- As the first version, but a signal may bring `details`.
create function sl_add_signals_v2(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_backlog jsonb := sl_add_signals_v1(p);
  v_before bigint := (v_backlog->'ledger'->>'signals')::bigint - jsonb_array_length(p->'signals');
begin
  if not (v_backlog->>'duplicate')::boolean then
    insert into sl_signal_details
    select p->>'tribe', v_before + s.place, d.type, d.has_evidence, d.user_snippets,
           d.assistant_snippets
    from jsonb_array_elements(p->'signals') with ordinality s(signal, place),
         jsonb_populate_record(null::sl_signal_details, s.signal->'details') d
    where s.signal ? 'details';
  end if;
  return sl_detailed_backlog(v_backlog);
end $$;

-- As the first version, but it also replaces a state of as many signals, some of them now void.
create function sl_save_state_v2(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_models as m (name, body) values ('state:' || (p->>'tribe'), p->'state')
  on conflict (name) do update set body = excluded.body
    where (m.body->>'signals')::bigint <= (excluded.body->>'signals')::bigint;
  select '{}'::jsonb;
$$;

-- The tribe's signals of these numbers, whole and in order.
create function sl_get_signals_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_tribe text := p->>'tribe';
  v_numbers bigint[] := sl_texts(p->'numbers');
begin
  return sl_with_details(v_tribe, (
    select jsonb_agg(sl_signal_json(s) order by number) from sl_signals s
    where tribe = v_tribe and number = any (v_numbers)), true);
end $$;

-- As the first version, by the signals' own types.
create function sl_find_hotspots_v2(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_tribe text := p->>'tribe';
  v_after bigint := p->>'after';
begin
  return (
    with by_type as (
      select s.item_id, coalesce(d.type, s.type) as type, count(*) as signals
      from sl_signals s
      left join sl_signal_details d on (d.tribe, d.number) = (s.tribe, s.number) and d.number > v_after
      where s.tribe = v_tribe and s.number > v_after group by 1, 2)
    select coalesce(jsonb_agg(hotspot || jsonb_build_object('counts', (
             select jsonb_object_agg(type, signals) from by_type where item_id = hotspot->>'item_id'))
           order by place), '[]')
    from jsonb_array_elements(sl_find_hotspots_v1(p)) with ordinality busiest(hotspot, place));
end $$;

-- The tribe record, with the additions to its playbook.
create function sl_get_tribe_record_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select sl_get_dossier_v1(p) || jsonb_build_object(
    'additions', (select playbook_additions from sl_tribes where tribe = p->>'tribe'))
$$;

-- Take the tribe's lease, and return that record: null while someone else holds it.
create function sl_lease_tribe_record_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
begin
  if sl_lease_dossier_v1(p)->>'dossier' is null then
    return jsonb_build_object('record', null);
  end if;
  return jsonb_build_object('record', sl_get_tribe_record_v1(p));
end $$;

-- As the first version, with the playbook's additions and perhaps the newest snapshot that they
-- list. Snapshots that they no longer list are deleted.
create function sl_commit_reflection_v2(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_tribe text := p->'playbook'->>'tribe';
  v_listed jsonb := p->'additions'->'snapshots';
  v_held boolean := sl_commit_reflection_v1(p)->'held';
begin
  if v_held then
    update sl_tribes set playbook_additions = p->'additions' where tribe = v_tribe;
  end if;
  if v_held and p->>'snapshot' is not null then
    insert into sl_snapshots values (v_tribe, (v_listed->0->>'number')::bigint, p->'snapshot')
    on conflict (tribe, number) do update set playbook = excluded.playbook;
    delete from sl_snapshots where tribe = v_tribe and number < (v_listed->-1->>'number')::bigint;
  end if;
  return jsonb_build_object('held', v_held);
end $$;

create function sl_get_snapshot_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select jsonb_build_object('playbook', (
    select playbook from sl_snapshots where tribe = p->>'tribe' and number = (p->>'number')::bigint))
$$;

select sl_secure(
  '{sl_signal_details, sl_snapshots}',
  '{sl_with_details, sl_detailed_backlog, sl_get_backlog_v2, sl_add_signals_v2, sl_get_signals_v1,
    sl_find_hotspots_v2, sl_get_tribe_record_v1, sl_lease_tribe_record_v1, sl_commit_reflection_v2,
    sl_get_snapshot_v1, sl_save_state_v2}');


-- =================================================================================================
-- Corrections to routing
-- =================================================================================================

-- Messages with their right routes. They are kept apart from the definition, which may be replaced.
create table sl_route_corrections (
  id text primary key,  -- As in sl_unmatched.
  message text not null,
  route text not null,  -- Or 'none'. No foreign key: a route may be removed and defined again.
  confirmed boolean not null,  -- The router had it right.
  created_at timestamptz not null
);

-- Who wrote each correction and unmatched message, where that is known.
create table sl_message_subjects (
  subject text,
  message_id text,
  written_at timestamptz not null,
  primary key (subject, message_id)
);
create index sl_message_subjects_by_message on sl_message_subjects (message_id);

-- The default scorer, fitted. It can be derived again, so it is not exported.
create table sl_route_scorers (
  key text primary key,  -- A hash of the definition, the embedding model and the format.
  definition text not null,  -- A hash of the routes' own texts.
  revision bigint not null,  -- That of sl_route_set when it was fitted.
  body text not null  -- Packed arrays, opaque to SQL.
);
alter table sl_route_scorers alter body set storage external;  -- It does not compress.

-- A subject's routes, as `route_id` and `seen_at`, the latest first.
create function sl_held_routes(p_row sl_conversations) returns table (held jsonb, place bigint)
language sql stable set search_path = public, pg_temp as $$
  select * from jsonb_array_elements(
    jsonb_build_array(jsonb_build_object('route_id', p_row.route_id, 'seen_at', p_row.seen_at))
    || coalesce(p_row.earlier, '[]')) with ordinality
$$;

-- Make a route the subject's latest. Their others stay, except `replacing`.
create function sl_hold_route_v2(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_conversations as c (subject, route_id, seen_at)
  values (p->>'subject', p->>'route_id', (p->>'now')::timestamptz)
  on conflict (subject) do update set route_id = excluded.route_id, seen_at = excluded.seen_at,
    earlier = (select jsonb_agg(held order by place) from sl_held_routes(c)
               where held->>'route_id' not in (excluded.route_id, coalesce(p->>'replacing', '')));
  select '{}'::jsonb;
$$;

-- The routes and corrections, unless the caller's copy is current; the subject's routes; and the
-- revision of each stored scorer.
create function sl_get_routing_v2(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_set sl_route_set;
  v_table jsonb;
begin
  select * into v_set from sl_route_set;
  if (coalesce(v_set.version, ''), coalesce(v_set.revision, 0))
     <> (p->>'known_version', (p->>'known_revision')::bigint) then
    v_table := jsonb_build_object(
      'version', coalesce(v_set.version, ''),
      'revision', coalesce(v_set.revision, 0),
      'out_of_scope', coalesce(v_set.out_of_scope, '[]'),
      'routes', (select coalesce(jsonb_agg(body order by seq), '[]') from sl_routes),
      'corrections', (select coalesce(jsonb_agg(c order by created_at, id collate "C"), '[]')
                      from sl_route_corrections c));
  end if;
  return jsonb_build_object(
    'table', v_table,
    'held', (select coalesce(jsonb_agg(held->'route_id' order by place), '[]')
             from sl_conversations c, sl_held_routes(c)
             where subject = p->>'subject'
               and (held->>'seen_at')::timestamptz > (p->>'since')::timestamptz),
    'scorers', (select coalesce(jsonb_object_agg(key, revision), '{}') from sl_route_scorers));
end $$;

-- One model's vectors, by digest.
create function sl_get_route_vectors_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(digest, vector), '{}') from sl_route_vectors
  where model = p->>'model' and digest in (select jsonb_array_elements_text(p->'digests'))
$$;

-- Store a scorer, unless one that has learned from later corrections is there.
create function sl_put_route_scorer_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_route_scorers as s select * from jsonb_populate_record(null::sl_route_scorers, p)
  on conflict (key) do update set revision = excluded.revision, body = excluded.body
    where s.revision <= excluded.revision;
  select '{}'::jsonb;
$$;

-- The scorer with this key, or an empty object.
create function sl_get_route_scorer_v1(p jsonb) returns json
language sql stable set search_path = public, pg_temp as $$
  select coalesce((select to_json(s) from sl_route_scorers s where key = p->>'key'), '{}')
$$;

-- Delete the scorers of other definitions, and of earlier revisions.
create function sl_prune_route_scorers_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  delete from sl_route_scorers
  where definition <> p->>'definition' or revision < (p->>'revision')::bigint;
  select '{}'::jsonb;
$$;

-- Record that a subject wrote a message. It does nothing without a subject.
create function sl_note_subject(p_subject text, p_message_id text, p_time timestamptz) returns void
language sql set search_path = public, pg_temp as $$
  insert into sl_message_subjects select p_subject, p_message_id, p_time where p_subject is not null
  on conflict (subject, message_id) do update set written_at = excluded.written_at
$$;

-- Store corrections, which are then no longer unmatched. One that says no more than the stored one
-- changes nothing, so a confirmation never weakens a correction.
create function sl_put_route_corrections_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_given sl_route_corrections[] := array(
    select c from jsonb_populate_recordset(null::sl_route_corrections, p->'corrections') c);
begin
  perform from sl_route_set for update;  -- Changes take turns, so each has its own revision.
  insert into sl_route_corrections as c select * from unnest(v_given)
  on conflict (id) do update
    set message = excluded.message, route = excluded.route, confirmed = excluded.confirmed,
        created_at = excluded.created_at
    where c.route <> excluded.route or c.confirmed > excluded.confirmed;
  if found then
    update sl_route_set set revision = revision + 1 where singleton;
  end if;
  delete from sl_unmatched where id in (select id from unnest(v_given));
  perform sl_note_subject(p->>'subject', id, created_at) from unnest(v_given);
  return '{}';
end $$;

-- Delete the corrections and unmatched messages with these ids, and all that a subject wrote.
create function sl_forget_route_messages_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_ids text[];
  v_forgotten bigint;
begin
  perform from sl_route_set for update;
  v_ids := sl_texts(p->'ids')
           || array(select message_id from sl_message_subjects where subject = p->>'subject');
  select count(*) into v_forgotten
  from (select id from sl_route_corrections where id = any (v_ids)
        union select id from sl_unmatched where id = any (v_ids)) kept;
  delete from sl_route_corrections where id = any (v_ids);
  if found then
    update sl_route_set set revision = revision + 1 where singleton;
  end if;
  delete from sl_unmatched where id = any (v_ids);
  delete from sl_message_subjects where message_id = any (v_ids);
  return jsonb_build_object('forgotten', v_forgotten);
end $$;

-- As sl_add_unmatched_v1, and record who wrote it.
create function sl_add_unmatched_v2(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  select sl_add_unmatched_v1(p);
  select sl_note_subject(
    p->>'subject', p->'message'->>'id', (p->'message'->>'last_seen_at')::timestamptz);
  select '{}'::jsonb;
$$;

-- As sl_expire_routing_v1, and forget who wrote an unmatched message that long ago.
create function sl_expire_routing_v2(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_counts jsonb := sl_expire_routing_v1(p);
begin
  delete from sl_message_subjects
  where written_at <= (p->>'unmatched')::timestamptz
    and not exists (select from sl_route_corrections where id = message_id);
  return v_counts;
end $$;

-- The message that a pick answered, if it is kept.
create function sl_get_pick_message_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select jsonb_build_object(
    'message', (select message from sl_pick_contexts where pick_id = p->>'id'))
$$;

-- Picks that say nothing of their items, as when the message was misrouted.
create table sl_void_picks (
  pick_id text primary key references sl_picks on delete cascade
);

-- Retract a pick's outcomes, close its reward window, and take its signals off its item.
create function sl_void_pick_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_pick sl_picks := (select k from sl_picks k where id = p->>'id');
begin
  if v_pick.id is null then
    return '{}';
  end if;
  -- Whoever is storing a signal or an outcome holds one of these locks.
  perform from sl_tribes where tribe = v_pick.tribe for no key update;
  perform sl_lock_items(array[v_pick.item_id]);
  insert into sl_void_picks values (v_pick.id) on conflict do nothing;
  perform sl_retract_outcome_v1(jsonb_build_object('id', id, 'rule', p->'rule'))
  from (select id from semantic_outcomes where pick_id = v_pick.id and status <> 'retracted'
        order by status = 'counted', seq) o;
  update sl_picks set expires_at = null where id = v_pick.id and expires_at is not null;
  update sl_signals set item_id = null where pick_id = v_pick.id;
  return '{}';
end $$;

-- Whether a pick is void.
create function sl_is_void_pick_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select jsonb_build_object('void', exists (select from sl_void_picks where pick_id = p->>'id'))
$$;

-- Retract an outcome, or take a signal off its item, when it arrives for a void pick,
-- whichever release sends it.
create function sl_apply_void() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  if exists (select from sl_void_picks where pick_id = new.pick_id) then
    if tg_table_name = 'sl_signals' then
      new.item_id := null;
    else
      new.status := 'retracted';
      new.chores := '{}';
    end if;
  end if;
  return new;
end $$;

create trigger sl_void_outcome before insert on semantic_outcomes
for each row when (new.pick_id is not null) execute function sl_apply_void();
create trigger sl_void_signal before insert on sl_signals
for each row when (new.pick_id is not null) execute function sl_apply_void();

select sl_secure(
  '{sl_route_corrections, sl_message_subjects, sl_route_scorers, sl_void_picks}',
  '{sl_get_routing_v2, sl_get_route_vectors_v1, sl_put_route_scorer_v1, sl_get_route_scorer_v1,
    sl_prune_route_scorers_v1, sl_note_subject, sl_put_route_corrections_v1,
    sl_forget_route_messages_v1, sl_add_unmatched_v2, sl_expire_routing_v2, sl_get_pick_message_v1,
    sl_void_pick_v1, sl_is_void_pick_v1, sl_apply_void, sl_held_routes, sl_hold_route_v2}');


-- =================================================================================================
-- Breeding
-- =================================================================================================

-- A lease on breeding from an item, so that concurrent ingests breed once.
create table sl_parent_claims (
  item_id text primary key references semantic_items on delete cascade,
  holder text not null,
  held_until timestamptz not null
);

-- What a breeder wrote. sl_variant_states says which are pending, approved or rejected.
create table sl_variants (
  id text primary key,  -- The id of the item that it becomes.
  seq bigint generated by default as identity,
  parent_id text not null references semantic_items on delete cascade,
  tribe text not null,
  kind text not null,
  content text not null,
  metadata jsonb not null,
  embedding double precision[],
  head_start double precision,  -- The prior log-mean that it inherits from its parent.
  rejected boolean not null default false,
  created_at timestamptz not null
);
create index sl_variants_by_parent on sl_variants (parent_id);
create index sl_variants_by_pool on sl_variants (tribe, kind, seq);

-- The items that `learn` archived as losers. An item is retired once at most, so one that a person
-- restores stays.
create table sl_retirements (
  item_id text primary key references semantic_items on delete cascade,
  retired_at timestamptz not null
);

-- Variants with their status. Approving a variant is seeding it, so there is no second fact to keep
-- in step.
create view sl_variant_states with (security_invoker) as
select v.id, v.seq, v.parent_id, v.tribe, v.kind, v.content, v.metadata, v.embedding,
       v.head_start, v.created_at,
       case when i.id is not null then 'approved'
            when v.rejected then 'rejected'
            else 'pending' end as status
from sl_variants v left join semantic_items i on i.id = v.id;

-- Take the lease on breeding from an item, and return the item: null while someone else holds the
-- lease, or while one of its variants awaits approval.
create function sl_claim_parent_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, extensions, pg_temp as $$
declare
  v_id text := p->>'item_id';
begin
  -- A release holds this lock too, so what follows sees all of one or none of it.
  perform sl_lock_items(array[v_id]);
  insert into sl_parent_claims as c (item_id, holder, held_until)
  select v_id, p->>'holder', (p->>'until')::timestamptz
  where not exists (select from sl_variant_states where parent_id = v_id and status = 'pending')
  on conflict (item_id) do update set holder = excluded.holder, held_until = excluded.held_until
    where c.holder = excluded.holder or c.held_until <= (p->>'now')::timestamptz;
  return jsonb_build_object(
    'parent', (select candidate from sl_candidates where id = v_id and found));
end $$;

-- Add to the parent's metadata, store its variants and give up the lease.
create function sl_release_parent_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, extensions, pg_temp as $$
declare
  v_id text := p->>'item_id';
begin
  perform sl_lock_items(array[v_id]);
  update semantic_items set metadata = metadata || (p->'metadata')
  where id = v_id and p->'metadata' <> '{}';

  insert into sl_variants (
    id, parent_id, tribe, kind, content, metadata, embedding, head_start, created_at)
  select id, parent_id, tribe, kind, content, metadata, embedding, head_start, created_at
  from jsonb_populate_recordset(null::sl_variants, p->'variants')
  on conflict (id) do nothing;

  delete from sl_parent_claims where item_id = v_id and holder = p->>'holder';
  return '{}';
end $$;

-- The variants with these ids, newest first.
create function sl_get_variants_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_ids text[] := sl_texts(p->'ids');
begin
  return (select coalesce(jsonb_agg(to_jsonb(v) - 'seq' order by seq desc), '[]')
          from sl_variant_states v where id = any (v_ids));
end $$;

-- The newest variants, of a tribe, kind and status if those are given.
create function sl_list_variants_v1(p jsonb) returns jsonb
language plpgsql stable
set search_path = public, pg_temp set plan_cache_mode = force_custom_plan as $$
begin
  return sl_get_variants_v1(jsonb_build_object('ids', array(
    select id from sl_variant_states
    where (p->>'tribe' is null or tribe = p->>'tribe')
      and (p->>'kind' is null or kind = p->>'kind')
      and (p->>'status' is null or status = p->>'status')
    order by seq desc limit (p->>'limit')::integer)));
end $$;

-- Mark variants as rejected.
create function sl_reject_variants_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  update sl_variants set rejected = true where id in (select unnest(sl_texts(p->'ids')));
  select '{}'::jsonb;
$$;

-- A page of the pools, as [tribe, kind], that have more than `larger_than` active items.
create function sl_list_pools_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select to_jsonb(array(
    select jsonb_build_array(tribe, kind) from semantic_items
    where archived_at is null
    group by tribe, kind
    having count(*) > (p->>'larger_than')::integer
       and array[tribe, kind] collate "C" > sl_texts(p->'after')
    order by tribe collate "C", kind collate "C" limit (p->>'limit')::integer))
$$;

-- Archive those of these items that were never retired before.
create function sl_retire_items_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, extensions, pg_temp as $$
declare
  v_ids text[] := sl_texts(p->'ids');
  v_now timestamptz := p->>'now';
  v_changed integer;
begin
  perform sl_lock_items(v_ids);
  with retired as (
    insert into sl_retirements (item_id, retired_at) select unnest(v_ids), v_now
    on conflict (item_id) do nothing
    returning item_id)
  update semantic_items set archived_at = v_now, updated_at = v_now
  where id in (select item_id from retired);
  get diagnostics v_changed = row_count;
  return jsonb_build_object('changed', v_changed);
end $$;

select sl_secure(
  '{sl_parent_claims, sl_variants, sl_retirements, sl_variant_states}',
  '{sl_claim_parent_v1, sl_release_parent_v1, sl_get_variants_v1, sl_list_variants_v1,
    sl_reject_variants_v1, sl_list_pools_v1, sl_retire_items_v1}');


-- =================================================================================================
-- Platforms
-- =================================================================================================

-- One row for each post that a webhook pushed anything for, linked or not. It is the lock on the
-- two tables below it, and is always taken in the order of its key.
create table sl_tallies (
  platform text not null,
  post_id text not null,
  counts jsonb not null default '{}',  -- Events by metric, less those removed.
  revision bigint not null default 0,  -- Rises with each change of a count or new waiting outcome.
  counted_revision bigint not null default 0,  -- The last revision that was ingested.
  changed_at timestamptz not null,
  primary key (platform, post_id)
);
-- Those of unlinked posts, and those that a crash left behind.
create index sl_tallies_uncounted on sl_tallies (changed_at)
  where counted_revision < revision or revision = 0;

-- The latest state of each like, comment and share, which makes redelivery idempotent.
create table sl_post_events (
  platform text not null,
  post_id text not null,
  metric text not null,
  id text not null,
  removed boolean not null,  -- A tombstone: the row stays, so that a late add cannot count.
  occurred_at timestamptz not null,
  primary key (platform, post_id, metric, id),
  foreign key (platform, post_id) references sl_tallies on delete cascade
);

-- Pushed outcomes, kept until their post is linked and they are ingested.
create table sl_waiting_outcomes (
  platform text not null,
  post_id text not null,
  id text not null,
  outcome jsonb not null,  -- As `ingest` takes it.
  seq bigint generated by default as identity,
  primary key (platform, post_id, id),
  foreign key (platform, post_id) references sl_tallies on delete cascade
);

-- When each post is next polled. It is apart from sl_posts, and has no foreign key, so that a poll
-- never contends with an ingest.
create table sl_polls (
  platform text not null,
  post_id text not null,
  due_at timestamptz not null,
  primary key (platform, post_id)
);

-- Keep the later of two states of an event. Return the change to its count, or null if the
-- event told us nothing new.
create function sl_apply_event(p_new sl_post_events) returns integer
language plpgsql set search_path = public, pg_temp as $$
declare
  v_old sl_post_events;
begin
  select * into v_old from sl_post_events
  where (platform, post_id, metric, id) = (p_new.platform, p_new.post_id, p_new.metric, p_new.id);
  if not found then
    insert into sl_post_events (platform, post_id, metric, id, removed, occurred_at)
    values (p_new.platform, p_new.post_id, p_new.metric, p_new.id, p_new.removed,
            p_new.occurred_at);
    return (not p_new.removed)::integer;
  end if;
  if (v_old.occurred_at, v_old.removed) >= (p_new.occurred_at, p_new.removed) then
    return null;
  end if;
  update sl_post_events set removed = p_new.removed, occurred_at = p_new.occurred_at
  where (platform, post_id, metric, id) = (p_new.platform, p_new.post_id, p_new.metric, p_new.id);
  return nullif(v_old.removed::integer - p_new.removed::integer, 0);
end $$;

-- Store a webhook's events, update the tallies, and say of each event whether it is accepted,
-- waiting or a duplicate. An event with no metric is an outcome, kept until its post is linked.
create function sl_record_events_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_now timestamptz := p->>'now';
  v_given jsonb;
  v_event sl_post_events;
  v_change integer;
  v_arrivals text[] := '{}';
begin
  insert into sl_tallies (platform, post_id, changed_at)
  select distinct platform, post_id, v_now
  from jsonb_to_recordset(p->'events') as e (platform text, post_id text)
  order by platform, post_id
  on conflict (platform, post_id) do update set revision = 0 where false;  -- Only to lock.

  for v_given in select jsonb_array_elements(p->'events') loop
    v_event := jsonb_populate_record(null::sl_post_events, v_given);
    if v_event.metric is null then
      insert into sl_waiting_outcomes (platform, post_id, id, outcome)
      values (v_event.platform, v_event.post_id, v_event.id, v_given)
      on conflict do nothing returning 1 into v_change;
    else
      v_change := sl_apply_event(v_event);
    end if;
    if v_change <> 0 then
      update sl_tallies
      set revision = revision + 1,
          changed_at = greatest(changed_at, v_now),
          counts = case when v_event.metric is null then counts else counts || jsonb_build_object(
            v_event.metric, coalesce((counts->>v_event.metric)::bigint, 0) + v_change) end
      where (platform, post_id) = (v_event.platform, v_event.post_id);
    end if;
    v_arrivals := v_arrivals || case
      when v_change is null then 'duplicate'
      when exists (select from sl_posts
                   where (platform, post_id) = (v_event.platform, v_event.post_id)) then 'accepted'
      else 'waiting' end;
  end loop;
  return to_jsonb(v_arrivals);
end $$;

-- The JSON form of a tally, with its waiting outcomes.
create function sl_tally_json(t sl_tallies) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select (to_jsonb(t) - 'counted_revision') || jsonb_build_object('outcomes', (
    select coalesce(jsonb_agg(w.outcome order by w.seq), '[]') from sl_waiting_outcomes w
    where (w.platform, w.post_id) = (t.platform, t.post_id)))
$$;

-- The tallies of linked posts that have changed since they were last ingested, among the given
-- posts or all.
create function sl_list_uncounted_tallies_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_posts jsonb := nullif(p->'posts', 'null');
begin
  return to_jsonb(array(
    select sl_tally_json(t)
    from (select t from sl_tallies t where v_posts is null and counted_revision < revision
          union all
          select t
          from (select distinct * from jsonb_to_recordset(v_posts)
                as k (platform text, post_id text)) k,
               lateral (select t from sl_tallies t
                        where (t.platform, t.post_id) = (k.platform, k.post_id)
                          and counted_revision < revision limit 1) named) uncounted
    where exists (select from sl_posts where (platform, post_id) = ((t).platform, (t).post_id))
    limit (p->>'limit')::integer));
end $$;

-- Record that these revisions were ingested, and delete the outcomes that came with them. A tally
-- that has changed meanwhile stays uncounted.
create function sl_mark_tallies_counted_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_tally record;
begin
  for v_tally in
    select * from jsonb_to_recordset(p->'tallies')
      as t (platform text, post_id text, revision bigint, outcomes jsonb)
    order by platform, post_id
  loop
    update sl_tallies set counted_revision = greatest(counted_revision, v_tally.revision)
    where (platform, post_id) = (v_tally.platform, v_tally.post_id);
    delete from sl_waiting_outcomes
    where (platform, post_id) = (v_tally.platform, v_tally.post_id)
      and id in (select value->>'id' from jsonb_array_elements(v_tally.outcomes));
  end loop;
  return '{}';
end $$;

-- Delete a batch of the tallies of unlinked posts that last changed before `before`.
create function sl_expire_tallies_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  with stale as materialized (
    select platform, post_id from sl_tallies t
    where (counted_revision < revision or revision = 0)
      and changed_at < (p->>'before')::timestamptz
      and not exists (select from sl_posts where (platform, post_id) = (t.platform, t.post_id))
    limit (p->>'limit')::integer
    for update skip locked
  ), expired as (
    delete from sl_tallies where (platform, post_id) in (select * from stale) returning 1
  )
  select jsonb_build_object('posts', count(*)) from expired
$$;

-- A platform's dated posts that are due to be polled: the never read first, then the longest
-- overdue.
create function sl_list_due_posts_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_platform text := p->>'platform';
  v_after timestamptz := p->>'after';
  v_now timestamptz := p->>'now';
begin
  return to_jsonb(array(
    select to_jsonb(post) from sl_posts post left join sl_polls poll using (platform, post_id)
    where platform = v_platform and dated and published_at > v_after and published_at <= v_now
      and coalesce(due_at <= v_now, true)
    order by due_at nulls first, published_at
    limit (p->>'limit')::integer));
end $$;

-- Set when these posts are next polled.
create function sl_schedule_polls_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_polls
  select * from jsonb_populate_recordset(null::sl_polls, p->'appointments')
  order by platform, post_id
  on conflict (platform, post_id) do update set due_at = excluded.due_at;
  select '{}'::jsonb;
$$;

-- The posts that carry these items. An export may have no id for a post, and an import then looks
-- among the posts of the same text.
create function sl_list_item_posts_v1(p jsonb) returns jsonb
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
begin
  return (
    select coalesce(jsonb_agg(post), '[]')
    from (select platform, post_id, item_id, pick_id, arm, published_at, dated from sl_posts
          where item_id = any(array(select jsonb_array_elements_text(p->'ids')))) post);
end $$;

select sl_secure(
  '{sl_tallies, sl_post_events, sl_waiting_outcomes, sl_polls}',
  '{sl_apply_event, sl_record_events_v1, sl_tally_json, sl_list_uncounted_tallies_v1,
    sl_mark_tallies_counted_v1, sl_expire_tallies_v1, sl_list_due_posts_v1, sl_schedule_polls_v1,
    sl_list_item_posts_v1}');

-- What has become of each token that a platform is polled with. The tokens that it was exchanged
-- for are in `ciphertext`, whose key only the holder of the configured token can derive.
create table sl_tokens (
  platform text not null,
  fingerprint text not null,
  generation bigint not null,
  ciphertext text,
  refresh_at timestamptz,
  setting text not null,
  fails_at timestamptz,
  problem text,
  checked_at timestamptz not null,
  primary key (platform, fingerprint)
);

-- Every row: a platform has one, and a few more after its token is replaced.
create function sl_list_tokens_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(to_jsonb(t)), '[]') from sl_tokens t
$$;

-- A run that outlived its lease cannot put a spent token in the place of a later one.
create function sl_save_token_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_tokens as t
  select * from jsonb_populate_record(null::sl_tokens, p->'token')
  on conflict (platform, fingerprint) do update
  set generation = excluded.generation, ciphertext = excluded.ciphertext,
      refresh_at = excluded.refresh_at, setting = excluded.setting, fails_at = excluded.fails_at,
      problem = excluded.problem, checked_at = excluded.checked_at
  where t.generation <= excluded.generation;
  delete from sl_tokens
  where platform = p->'token'->>'platform' and fingerprint <> p->'token'->>'fingerprint'
    and checked_at < (p->>'unused_since')::timestamptz;
  select '{}'::jsonb;
$$;

select sl_secure('{sl_tokens}', '{sl_list_tokens_v1, sl_save_token_v1}');


-- =================================================================================================
-- Reports
-- =================================================================================================

-- When each platform's last outcome arrived. It is a loose index scan, hopping from each platform
-- to the next, and so never scans the log.
create function sl_arrivals(p_limit integer) returns jsonb
language sql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
  with recursive platforms as (
    (select platform from semantic_outcomes where not (provisional and post_id is null)
     order by platform collate "C" limit 1)
    union all
    select following.platform from platforms previous, lateral (
      select platform from semantic_outcomes
      where not (provisional and post_id is null) and platform collate "C" > previous.platform
      order by platform collate "C" limit 1) following)
  select coalesce(jsonb_agg(arrival order by platform collate "C"), '[]')
  from (select platform, (
          select max(created_at) from semantic_outcomes o
          where not (provisional and post_id is null) and o.platform collate "C" = p.platform
        ) as last_at
        from platforms p limit p_limit) arrival
$$;

-- The newest picks of these items. They all belong to the items that were picked last, so only
-- those are read.
create function sl_latest_picks(p_item_ids text[], p_limit integer) returns jsonb
language sql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
  with latest as (
    select item.id from unnest(p_item_ids) item(id), lateral (
      select id, created_at from sl_picks where item_id = item.id
      order by created_at desc, id collate "C" desc limit 1) newest
    order by newest.created_at desc, newest.id collate "C" desc limit p_limit)
  select coalesce(jsonb_agg(sl_pick_json(pick) order by created_at desc, id collate "C" desc), '[]')
  from (select own.* from latest, lateral (
          select * from sl_picks where item_id = latest.id
          order by created_at desc, id collate "C" desc limit p_limit) own
        order by own.created_at desc, own.id collate "C" desc limit p_limit) pick
$$;

-- The report's traffic: picks by item and by day, results by day, the latest picks and the last
-- arrivals. Its cost grows with the items and the days, not with the picks.
create function sl_read_activity_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp set jit = off as $$
  with pool as (
    select item_id, case p->>'by' when 'item' then item_id else tribe end as key
    from semantic_item_scores
    where (p->>'tribe' is null or tribe = p->>'tribe') and (p->>'kind' is null or kind = p->>'kind')),
  traffic as (
    select pool.*, own.* from pool, lateral (
      select day, picks + beyond_picks as picks, answers from sl_traffic
      where item_id = pool.item_id and day >= (p->>'since')::date offset 0) own),
  items as (
    select item_id, key, sum(picks) as picks from traffic group by 1, 2 having sum(picks) > 0),
  days as (select day, sum(picks) as picks, sum(answers) as answers from traffic group by day),
  leaders as (
    select key from items group by key
    order by sum(picks) desc, key collate "C" limit (p->>'leaders')::integer),
  series as (
    select key, jsonb_object_agg(day, picks) as picks
    from (select key, day, sum(picks) as picks from traffic
          where key in (select key from leaders) group by key, day having sum(picks) > 0) daily
    group by key)
  select jsonb_build_object(
    'picks_by_item', (select coalesce(jsonb_object_agg(item_id, picks), '{}') from items),
    'picks_by_day', (select coalesce(jsonb_object_agg(day, picks), '{}') from days where picks > 0),
    'results_by_day',
      (select coalesce(jsonb_object_agg(day, answers), '{}') from days where answers > 0),
    'leaders', (select coalesce(jsonb_object_agg(key, picks), '{}') from series),
    'picks', sl_latest_picks(array(select item_id from pool), (p->>'picks')::integer),
    'arrivals', sl_arrivals((p->>'platforms')::integer))
$$;

-- Patterns of tribes, in which `*` stands for any text, as patterns for `like`. Null for none.
create function sl_as_likes(p_patterns jsonb) returns text[]
language sql immutable set search_path = public, pg_temp as $$
  select array_agg(replace(regexp_replace(pattern, '[\\%_]', '\\\&', 'g'), '*', '%'))
  from jsonb_array_elements_text(p_patterns) pattern
$$;

-- As the first version, in one pass over the daily sums, and with all of it kept to the pool.
create function sl_read_activity_v2(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp set jit = off set work_mem = '32MB'
set plan_cache_mode = force_custom_plan as $$
declare
  v_tribe text := p->>'tribe';
  v_kind text := p->>'kind';
  v_likes text[] := sl_as_likes(p->'patterns');
  v_since date := p->>'since';
begin
  return (
    with pool as not materialized (
      select item_id, tribe, attempts, archived_at, updated_at from semantic_item_scores
      where (v_tribe is null or tribe = v_tribe) and (v_kind is null or kind = v_kind)
        and (v_likes is null or tribe like any (v_likes))),
    traffic as (
      select item_id, tribe, attempts, day, picks + beyond_picks as picks, answers
      from pool join sl_traffic using (item_id)),
    picked as (
      select item_id, tribe, sum(picks) filter (where day >= v_since) as picks, max(day) as last_day
      from traffic where picks <> 0 group by item_id, tribe),
    tribes as (
      select tribe, count(*) as items, count(*) filter (where archived_at is null) as active,
             sum(attempts) as results
      from pool group by tribe),
    grouping as (
      select coalesce(p->>'by' = 'tribe', count(*) > 1) as by_tribe from tribes where active > 0),
    leaders as (
      select key from grouping, picked,
             lateral (select case when by_tribe then tribe else item_id end as key) named
      where picks > 0 group by key
      order by sum(picks) desc, key collate "C" limit (p->>'leaders')::integer),
    -- The daily sums only grow, so an item that has lost results is counted from the log.
    lessened as (
      select item_id from traffic where answers > 0
      group by item_id, attempts having sum(answers) > attempts),
    results as (
      select day, answers from traffic where item_id not in (select item_id from lessened)
      union all
      select (first_at at time zone 'UTC')::date, 1 from lessened, lateral (
        select min(created_at) as first_at from semantic_outcomes o
        where o.item_id = lessened.item_id
        group by platform, post_id, case when post_id is null then id end
        having bool_or(status = 'counted')) own),
    -- The newest of each platform, and of the items that changed last. Neither reads the whole log.
    arrived as (
      select platform, created_at
      from jsonb_to_recordset(sl_arrivals((p->>'platforms')::integer)) known(platform text),
           lateral (select item_id, created_at from semantic_outcomes o
                    where not (provisional and post_id is null) and status <> 'retracted'
                      and o.platform collate "C" = known.platform
                    order by created_at desc limit 200) newest,
           lateral (select from pool where item_id = newest.item_id offset 0) own
      union all
      select platform, created_at
      from (select item_id from pool where attempts > 0 order by updated_at desc limit 100) changed,
           lateral (select platform, created_at from semantic_outcomes
                    where item_id = changed.item_id
                      and not (provisional and post_id is null) and status <> 'retracted'
                    order by occurred_at desc, seq desc limit 20) newest)
    select jsonb_build_object(
      'tribes', (
        select coalesce(jsonb_object_agg(tribe, jsonb_build_object(
          'items', items, 'active', active, 'results', results, 'picks', coalesce(picks, 0))), '{}')
        from tribes left join (
          select tribe, sum(picks) as picks from picked group by tribe) busy using (tribe)),
      'picks_by_item', (
        select coalesce(jsonb_object_agg(item_id, picks), '{}')
        from (select item_id, picks from picked where picks > 0
              order by picks desc, item_id collate "C" limit (p->>'items')::integer) most),
      'picks_by_day', (
        select coalesce(jsonb_object_agg(day, picks), '{}')
        from (select day, sum(picks) as picks from traffic
              where day >= v_since group by day having sum(picks) > 0) days),
      'results_by_day', (
        select coalesce(jsonb_object_agg(day, answers), '{}')
        from (select day, sum(answers) as answers from results
              where day >= v_since group by day having sum(answers) > 0) days),
      'leaders', (
        select coalesce(jsonb_object_agg(key, picks), '{}')
        from (select key, jsonb_object_agg(day, picks) as picks
              from (select key, day, sum(picks) as picks from grouping, traffic,
                      lateral (select case when by_tribe then tribe else item_id end as key) named
                    where picks <> 0 and day >= v_since and key in (select key from leaders)
                    group by key, day having sum(picks) > 0) daily
              group by key) series),
      'picks', sl_latest_picks(array(
        select item_id from (select item_id, rank() over (order by last_day desc) from picked) latest
        where rank <= (p->>'picks')::integer), (p->>'picks')::integer),
      'arrivals', (
        select coalesce(jsonb_agg(arrival order by platform collate "C"), '[]')
        from (select platform, max(created_at) as last_at from arrived group by platform
              order by platform collate "C" limit (p->>'platforms')::integer) arrival)));
end $$;

select sl_secure(
  '{}', '{sl_arrivals, sl_latest_picks, sl_read_activity_v1, sl_as_likes, sl_read_activity_v2}');

-- What an item was before each change of its text, its pool or its archive state.
create table sl_item_versions (
  seq bigint generated by default as identity primary key,
  item_id text not null references semantic_items on delete cascade,
  tribe text not null,
  kind text not null,
  content text not null,
  archived_at timestamptz,
  replaced_at timestamptz not null,
  late_picks text[] not null  -- Picks that came before the change, though their times do not say so.
);
create index sl_item_versions_by_item on sl_item_versions (item_id, seq);

create function sl_keep_item_version() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  insert into sl_item_versions (item_id, tribe, kind, content, archived_at, replaced_at, late_picks)
  values (old.id, old.tribe, old.kind, old.content, old.archived_at, new.updated_at, array(
    select id from sl_picks where item_id = old.id and created_at >= new.updated_at));
  return null;
end $$;

create trigger sl_keep_item_version after update of tribe, kind, content, archived_at
on semantic_items for each row
when ((old.tribe, old.kind, old.content, old.archived_at)
      is distinct from (new.tribe, new.kind, new.content, new.archived_at))
execute function sl_keep_item_version();

-- When each item of these tribes was in service, as rows of id, tribe, kind, start and end.
create function sl_list_tenures_v1(p jsonb) returns json
language sql stable set search_path = public, pg_temp set jit = off as $$
  with wanted as (
    select id from semantic_items where tribe = any (sl_texts(p->'tribes'))
    union select item_id from sl_item_versions where tribe = any (sl_texts(p->'tribes'))),
  versions as (
    select item_id as id, tribe, kind, archived_at, replaced_at, seq
    from sl_item_versions where item_id in (select id from wanted)
    union all
    select id, tribe, kind, archived_at, null, null from semantic_items join wanted using (id)),
  tenures as (
    select id, v.tribe, v.kind, v.seq, least(v.archived_at, v.replaced_at) as ended_at,
           lag(v.replaced_at, 1, i.created_at) over own as began_at,
           v.archived_at is null or row_number() over own = 1 as served
    from versions v join semantic_items i using (id)
    window own as (partition by id order by v.seq))
  select coalesce(json_agg(json_build_array(id, tribe, kind, began_at, ended_at)
                           order by id collate "C", seq), '[]')
  from tenures where served and tribe = any (sl_texts(p->'tribes'))
$$;

-- The sum of each metric over a pick's counted outcomes. An average is averaged.
create function sl_pick_metrics(p_pick_id text) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(key, total), '{}')
  from (select key, case when key in ('avg_watch_seconds', 'avgWatchSeconds') then avg(value::float8)
                         else sum(value::float8) end as total
        from semantic_outcomes o, jsonb_each(o.metrics)
        where o.pick_id = p_pick_id and o.status = 'counted' and jsonb_typeof(value) = 'number'
        group by key) totals
$$;

-- A page of picks in order of time and id, each as a row. Naming the pool's items lets the planner
-- go by item for a quiet pool and by time for a busy one, so sl_picks needs no further index.
create function sl_list_logged_picks_v1(p jsonb) returns json
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set jit = off
set plan_cache_mode = force_custom_plan as $$
declare
  v_tribe text := p->>'tribe';
  v_kind text := p->>'kind';
  v_back boolean := p->'newest_first';
  v_likes text[] := sl_as_likes(p->'patterns');
  v_item_ids text[];
  v_rows json;
begin
  if p->>'item_id' is not null then
    v_item_ids := array[p->>'item_id'];
  elsif v_tribe is not null or v_kind is not null or v_likes is not null then
    v_item_ids := array(
      select id from (
        select id, tribe, kind from semantic_items
        union all select item_id, tribe, kind from sl_item_versions) ever
      where (v_tribe is null or tribe = v_tribe) and (v_kind is null or kind = v_kind)
        and (v_likes is null or tribe like any (v_likes))
        and exists (select from sl_picks where item_id = ever.id offset 0)
      limit 2001);
    v_item_ids := case when cardinality(v_item_ids) <= 2000 then v_item_ids end;
  end if;
  execute format($query$
    select coalesce(json_agg(json_build_array(
             k.id, k.created_at, k.expires_at, k.item_id, k.tribe, k.kind, k.subject, k.probability,
             k.arm, k.strategy, coalesce(c.attributes, '{}'), r.exposure, r.reward, r.source,
             case when $9 then k.content end, case when $9 then c.message end,
             case when $9 then sl_pick_metrics(k.id) else '{}' end,
             coalesce(case when not $9 then c.words end, '[]'),
             case when not $9 then c.vector end, case when not $9 then c.space end, k.size)
           order by k.created_at %1$s, k.id collate "C" %1$s), '[]')
    from (select k.*, served.kind, served.content
          from (select id, created_at, expires_at, item_id, tribe, subject, probability, arm, strategy,
                       size
                from sl_picks
                where ($1 is null or tribe = $1) and ($3 is null or item_id = any ($3))
                  and ($10 is null or tribe like any ($10))
                  and ($4 is null or created_at >= $4) and ($5 is null or created_at <= $5)
                  and ($6 is null or created_at %2$s= $6
                                     and (created_at <> $6 or id collate "C" %2$s $7))
                order by created_at %1$s, id collate "C" %1$s
                limit case when $2 is null then $8 end) k,
               lateral (select kind, content, seq from sl_item_versions
                        where item_id = k.item_id
                          and (k.created_at < replaced_at or k.id = any (late_picks))
                        union all
                        select kind, content, null from semantic_items where id = k.item_id
                        order by seq limit 1) served
          where $2 is null or served.kind = $2
          order by k.created_at %1$s, k.id collate "C" %1$s limit $8) k
    left join lateral (select * from sl_pick_contexts where pick_id = k.id offset 0) c on true
    left join lateral sl_pick_reward(k.id) r on true
    $query$, case when v_back then 'desc' else 'asc' end, case when v_back then '<' else '>' end)
  into v_rows
  using v_tribe, v_kind, v_item_ids, (p->>'since')::timestamptz, (p->>'until')::timestamptz,
        (p->>'after_time')::timestamptz, p->>'after_id', (p->>'limit')::integer,
        (p->>'readable')::boolean, v_likes;
  return v_rows;
end $$;

select sl_secure(
  '{sl_item_versions}',
  '{sl_keep_item_version, sl_list_tenures_v1, sl_pick_metrics, sl_list_logged_picks_v1}');

-- Make an archived copy of an item, which takes over its time in service and its children. The
-- item keeps its earlier texts, since they were the runners-up of other items' picks.
create function sl_copy_former_item(i semantic_items, p_former_id text, p_now timestamptz)
returns void language plpgsql set search_path = public, extensions, pg_temp as $$
begin
  insert into semantic_items (id, tribe, kind, content, embedding, embedding_model, terms, metadata,
                              created_at, updated_at, archived_at)
  values (p_former_id, i.tribe, i.kind, i.content, i.embedding, i.embedding_model, i.terms,
          i.metadata, i.created_at, p_now, coalesce(i.archived_at, p_now));
  update semantic_item_scores former
  set appeal = s.appeal, head_start = s.head_start, revision = s.revision
  from semantic_item_scores s where former.item_id = p_former_id and s.item_id = i.id;
  update semantic_item_scores
  set head_start = null, used_at = greatest(
    used_at, sl_last_picked_at(i.id), (select max(published_at) from sl_posts where item_id = i.id))
  where item_id = i.id;

  insert into sl_item_versions (item_id, tribe, kind, content, archived_at, replaced_at, late_picks)
  select p_former_id, tribe, kind, content, archived_at, replaced_at, late_picks
  from sl_item_versions where item_id = i.id order by seq;
  insert into sl_item_versions (item_id, tribe, kind, content, replaced_at, late_picks)
  values (i.id, i.tribe, i.kind, i.content, p_now, '{}');
  update sl_item_versions set archived_at = i.created_at where item_id = i.id;

  with children as (
    update sl_variants
    set parent_id = p_former_id, metadata = metadata || jsonb_build_object('parentId', p_former_id)
    where parent_id = i.id returning id)
  update semantic_items set metadata = metadata || jsonb_build_object('parentId', p_former_id)
  where id in (select id from children) and metadata->>'parentId' = i.id;
end $$;

-- Move up to `p_limit` of an item's posts, outcomes and picks to another, and say how many that was.
-- Posts go first, since a reading follows its post whichever of the two its pick names.
create function sl_move_record(p_from text, p_to text, p_limit integer) returns integer
language plpgsql set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_posts integer;
  v_outcomes integer;
  v_picks text[];
begin
  update sl_posts set item_id = p_to where (platform, post_id) in (
    select platform, post_id from sl_posts where item_id = p_from limit p_limit);
  get diagnostics v_posts = row_count;
  update semantic_outcomes set item_id = p_to where id = any (array(
    select id from semantic_outcomes where item_id = p_from limit p_limit - v_posts));
  get diagnostics v_outcomes = row_count;
  v_picks := array(select id from sl_picks where item_id = p_from limit p_limit - v_posts - v_outcomes);
  update sl_picks set item_id = p_to where id = any (v_picks);
  update sl_signals set item_id = p_to where pick_id = any (v_picks) and item_id is not null;

  with days as (delete from sl_traffic where item_id = p_from returning *)
  insert into sl_traffic as t select p_to, day, picks, answers, beyond_picks, shard from days
  on conflict (item_id, day, shard) do update
    set picks = t.picks + excluded.picks, answers = t.answers + excluded.answers,
        beyond_picks = t.beyond_picks + excluded.beyond_picks;
  delete from sl_rebuilds where item_id in (p_from, p_to);
  return v_posts + v_outcomes + cardinality(v_picks);
end $$;

-- Move the record of each item that is about to be rewritten to an archived copy, `limit` rows at
-- most. Returns the items that have a copy, and whether to ask again. Both then need a rebuild.
create function sl_archive_records_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, extensions, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_room integer := p->>'limit';
  v_moved text[] := '{}';
  r record;
  i semantic_items;
begin
  perform pg_advisory_xact_lock(hashtext('sl_put_items'));
  perform sl_lock_items(array(
    select unnest(array[e->>'item_id', e->>'former_id']) from jsonb_array_elements(p->'rewrites') e));
  for r in select * from jsonb_to_recordset(p->'rewrites') e(item_id text, former_id text, content text)
  loop
    -- Its text differs if another process has made the same change already.
    select * into i from semantic_items where id = r.item_id and content = r.content;
    continue when not found;
    if not exists (select from semantic_items where id = r.former_id) then
      continue when not (exists (select from sl_picks where item_id = i.id)
                         or exists (select from semantic_outcomes where item_id = i.id)
                         or exists (select from sl_posts where item_id = i.id));
      perform sl_copy_former_item(i, r.former_id, (p->>'now')::timestamptz);
    end if;
    v_moved := v_moved || i.id;
    v_room := v_room - sl_move_record(i.id, r.former_id, v_room);
    exit when v_room <= 0;
  end loop;
  return jsonb_build_object('moved', v_moved, 'unfinished', v_room <= 0);
end $$;

-- The text that each item had at a time, or when a pick of it was made. Null for an unknown item.
create function sl_list_served_texts_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
  select coalesce(jsonb_agg((
    select content from (
      select content, seq from sl_item_versions
      where item_id = asked->>'item_id'
        and ((asked->>'at')::timestamptz < replaced_at or asked->>'pick_id' = any (late_picks)
             or asked->>'pick_id' is null and (asked->>'at')::timestamptz = replaced_at)
      union all
      select content, null from semantic_items where id = asked->>'item_id') texts
    order by seq limit 1) order by place), '[]')
  from jsonb_array_elements(p->'servings') with ordinality given(asked, place)
$$;

select sl_secure(
  '{}', '{sl_copy_former_item, sl_move_record, sl_archive_records_v1, sl_list_served_texts_v1}');


-- =================================================================================================
-- Keys
-- =================================================================================================

-- Named API keys. A name has one row, and more while rotated ones overlap with it.
create table sl_keys (
  digest text primary key,  -- The SHA-256 of the key, which is itself never stored.
  name text not null,
  role text not null,
  tribes text[] not null,  -- Patterns.
  origins text[] not null,  -- The sites whose pages may use it.
  rate_limit integer,  -- Requests a minute.
  hint text not null,  -- The key's last characters.
  created_at timestamptz not null,
  expires_at timestamptz  -- Null until it is rotated.
);

-- A key's requests in the present minute are the sum of its rows. A crash may forget them.
create unlogged table sl_key_uses (
  name text not null,
  shard integer not null,  -- So that requests seldom wait for each other.
  minute bigint not null,  -- From 1970.
  uses bigint not null,
  primary key (name, shard)
);

-- Store a key if its name is free or, when `replacing`, taken. Those that it replaces end by
-- `until`, or with none at once.
create function sl_put_key_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  k sl_keys := jsonb_populate_record(null::sl_keys, p->'key');
  v_until timestamptz := p->>'until';
begin
  perform pg_advisory_xact_lock(hashtext('sl_keys'));
  if exists (select from sl_keys where digest = k.digest) then  -- It was sent again.
    return jsonb_build_object('stored', true);
  elsif exists (select from sl_keys where name = k.name) <> (p ? 'replacing') then
    return jsonb_build_object('stored', false);
  end if;
  delete from sl_keys where name = k.name and (v_until is null or expires_at <= k.created_at);
  update sl_keys set expires_at = least(expires_at, v_until) where name = k.name;
  insert into sl_keys select k.*;
  return jsonb_build_object('stored', true);
end $$;

-- Delete every key of a name.
create function sl_delete_key_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  select pg_advisory_xact_lock(hashtext('sl_keys'));
  delete from sl_keys where name = p->>'name';
  select '{}'::jsonb;
$$;

-- The keys that have not expired, or the one with a `digest`.
create function sl_list_keys_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(to_jsonb(k) - 'digest'
                            order by name collate "C", expires_at is not null, created_at desc), '[]')
  from sl_keys k
  where digest = coalesce(p->>'digest', digest)
    and coalesce(expires_at > (p->>'now')::timestamptz, true)
$$;

-- Check a key and count its `uses`; and if it is admitted, call `function` with `argument`. A
-- request's first call goes through here, so that checking its key takes no round trip of its own.
create function sl_call_with_key_v1(p jsonb) returns json
language plpgsql set search_path = public, pg_temp as $$
declare
  v_now timestamptz := p->>'now';
  v_uses bigint := p->>'uses';
  v_minute bigint;
  v_key record;
  v_reply json;
begin
  select name, rate_limit into v_key from sl_keys
  where digest = p->>'digest' and coalesce(expires_at > v_now, true);
  if not found then
    return json_build_object('verdict', 'unknown');
  end if;
  if v_uses > 0 and current_setting('transaction_read_only') = 'off' then
    v_minute := floor(extract(epoch from v_now) / 60);
    insert into sl_key_uses as u values (v_key.name, pg_backend_pid() % 32, v_minute, v_uses)
    on conflict (name, shard) do update
      set uses = v_uses + case when u.minute >= v_minute then u.uses else 0 end,
          minute = greatest(u.minute, v_minute);
    if v_key.rate_limit < (
      select sum(uses) from sl_key_uses where name = v_key.name and minute >= v_minute) then
      return json_build_object('verdict', 'limited');
    end if;
  end if;
  -- `execute` plans its statement on every call, which costs as much as storing an event. Every page
  -- view stores one, so that call is written out and its plan is kept.
  if p->>'function' = 'sl_append_events_v1' then
    v_reply := sl_append_events_v1(p->'argument');
  elsif p->>'function' !~ '^sl_[a-z_]+_v[0-9]+$' then
    raise sqlstate 'PT422' using message = 'function: it is not one of the loop''s';
  elsif p ? 'function' then
    execute format('select public.%I($1)::json', p->>'function') into v_reply using p->'argument';
  end if;
  return json_build_object('verdict', 'admitted', 'reply', v_reply);
end $$;

select sl_secure(
  '{sl_keys, sl_key_uses}',
  '{sl_put_key_v1, sl_delete_key_v1, sl_list_keys_v1, sl_call_with_key_v1}');


-- =================================================================================================
-- Curation: listing items, deleting them, renaming a tribe and erasing a person
-- =================================================================================================

-- ---- Listing ------------------------------------------------------------------------------------

-- How many items each pool has. Triggers keep it, so that no list has to count.
create table sl_pool_sizes (
  tribe text not null,
  kind text not null,
  items bigint not null,
  paused bigint not null,
  primary key (tribe, kind)
);

create function sl_count_pools() returns trigger
language plpgsql set search_path = public, pg_temp as $$
declare
  v_changes sl_pool_sizes[] := '{}';
begin
  if tg_op <> 'DELETE' then
    v_changes := array(select (tribe, kind, count(*), count(archived_at))::sl_pool_sizes
                       from new_items group by tribe, kind);
  end if;
  if tg_op <> 'INSERT' then
    v_changes := v_changes || array(
      select (tribe, kind, -count(*), -count(archived_at))::sl_pool_sizes
      from old_items group by tribe, kind);
  end if;
  insert into sl_pool_sizes as z
  select tribe, kind, sum(items), sum(paused) from unnest(v_changes)
  group by tribe, kind having sum(items) <> 0 or sum(paused) <> 0 order by tribe, kind
  on conflict (tribe, kind) do update
    set items = z.items + excluded.items, paused = z.paused + excluded.paused;
  delete from sl_pool_sizes
  where items = 0 and tribe = any (array(select tribe from unnest(v_changes) where items < 0));
  return null;
end $$;

create trigger sl_count_new_items after insert on semantic_items
referencing new table as new_items for each statement execute function sl_count_pools();
create trigger sl_count_changed_items after update on semantic_items
referencing new table as new_items old table as old_items
for each statement execute function sl_count_pools();
create trigger sl_count_deleted_items after delete on semantic_items
referencing old table as old_items for each statement execute function sl_count_pools();

create index sl_items_by_age on semantic_items (created_at, id collate "C");
create index sl_items_by_tribe_and_age on semantic_items (tribe, created_at, id collate "C");
create index sl_items_by_text on semantic_items ((lower(left(content, 60)) collate "C"), id collate "C");
create index sl_items_by_tribe_and_text
  on semantic_items (tribe, (lower(left(content, 60)) collate "C"), id collate "C");
create index sl_items_paused on semantic_items (tribe) where archived_at is not null;
-- Every ingest writes to this one, so it has no twin by tribe.
create index sl_scores_by_attempts on semantic_item_scores (attempts, item_id collate "C");

-- The pools of one tribe, or of all.
create function sl_list_pool_sizes_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
begin
  if p->>'tribe' is null then
    return (select coalesce(jsonb_agg(z), '[]') from sl_pool_sizes z);
  end if;
  return (select coalesce(jsonb_agg(z), '[]') from sl_pool_sizes z where tribe = p->>'tribe');
end $$;

-- A page of items, each with its `key` in the order. `after` is the key and the id of the last one.
-- The query is planned for its own values, so that a rare word is looked up and a common one is not.
create function sl_list_items_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, extensions, pg_temp set jit = off as $$
declare
  v_sort text := p->>'sort';
  v_status text := p->>'status';
  v_terms text[] := sl_texts(p->'terms');
  v_falling boolean := v_sort in ('newest', 'results');
  v_key text := case v_sort when 'text' then 'lower(left(i.content, 60)) collate "C"'
                            when 'results' then 's.attempts' else 'i.created_at' end;
  v_id text := case v_sort when 'results' then 's.item_id' else 'i.id' end || ' collate "C"';
  v_tribe text := case v_sort when 'results' then 's.tribe' else 'i.tribe' end;
  v_used text := 'greatest(s.used_at, (select max(published_at) from sl_posts where item_id = i.id))';
  v_absence text := format(
    $q$case when s.single_use and %1$s is not null then 'spent' when s.ends_at <= %2$L then 'ended'
            when s.starts_at > %2$L then 'scheduled'
            when s.rest_hours > 0 and %1$s + s.rest_hours * interval '1 hour' > %2$L then 'resting'
            else 'active' end$q$, v_used, p->>'now');
  v_tribes text[] := case when p->>'tribes' is not null then sl_texts(p->'tribes') end;
  v_where text;
  v_rows jsonb;
begin
  v_where := concat_ws(' and ', 'true',
    case when cardinality(v_tribes) = 1 then format('%s = %L', v_tribe, v_tribes[1])
         when v_tribes is not null then format('%s = any (%L)', v_tribe, v_tribes) end,
    'i.kind = ' || quote_literal(p->>'kind'),
    case when v_terms <> '{}' then format('(i.terms @> %L or i.id = %L)', v_terms, p->>'search')
         when p->>'search' is not null then
           format('(strpos(lower(i.content), lower(%1$L)) > 0 or i.id = %1$L)', p->>'search') end,
    case when v_status = 'paused' then 'i.archived_at is not null'
         when v_status = 'active' then
           format($q$i.archived_at is null and (not s.has_life or %s = 'active')$q$, v_absence)
         when v_status is not null then
           format('i.archived_at is null and s.has_life and %s = %L', v_absence, v_status) end,
    case when p->>'after' is not null then format(
      '(%s, %s) %s (%L, %L)', v_key, v_id, case when v_falling then '<' else '>' end,
      p->'after'->>0, p->'after'->>1) end);
  execute format(
    $q$select coalesce(jsonb_agg(jsonb_build_object('key', key, 'candidate', (
                select candidate from sl_candidates c where c.id = page.id collate "default"))
              order by key %1$s, id %1$s), '[]')
       from (select %2$s as key, %3$s as id from semantic_items i %4$s where %5$s
             order by key %1$s, id %1$s limit %6$s) page$q$,
    case when v_falling then 'desc' else 'asc' end, v_key, v_id,
    case when v_sort = 'results' or v_status <> 'paused'
         then 'join semantic_item_scores s on s.item_id = i.id' end, v_where, (p->>'limit')::integer)
  into v_rows;
  return v_rows;
end $$;

-- For each item: the texts that it has had, and the archived copies that its rewrites left.
create function sl_get_item_pasts_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(wanted, jsonb_build_object(
    'versions', (
      select coalesce(jsonb_agg(jsonb_build_object(
               'tribe', tribe, 'kind', kind, 'content', content, 'replaced_at', replaced_at)
             order by seq), '[]')
      from sl_item_versions where item_id = wanted),
    'copies', array(
      select id from semantic_items i
      where id collate "C" > left(wanted, 247) || '@' and id collate "C" < left(wanted, 247) || 'A'
        and substr(id, length(left(wanted, 247)) + 1) ~ '^@[0-9a-f]{8}$'
        and exists (select from sl_item_versions where item_id = wanted and content = i.content)
      order by id collate "C"))), '{}')
  from unnest(sl_texts(p->'ids')) wanted
$$;

-- An item's latest results, summed by day, and its latest traffic, posts, picks and children.
create function sl_read_item_activity_v1(p jsonb) returns jsonb
language plpgsql stable set search_path = public, pg_temp set enable_seqscan = off set jit = off as $$
declare
  v_id text := p->>'item_id';
  v_since date := p->>'since';
  v_limit integer := p->>'limit';
begin
  return jsonb_build_object(
    'days', (
      with latest as (
        select (occurred_at at time zone 'UTC')::date as day, metrics from semantic_outcomes
        where item_id = v_id and occurred_at >= v_since::timestamp at time zone 'UTC'
          and status = 'counted' and not (provisional and post_id is null)
        order by occurred_at desc limit (p->>'most_results')::integer),
      sums as (
        select day, jsonb_object_agg(key, total) as counts
        from (select day, key, sum(value::float8) as total from latest, jsonb_each(metrics)
              where jsonb_typeof(value) = 'number' group by day, key) each_metric
        group by day)
      select coalesce(jsonb_agg(jsonb_build_object(
               'day', day, 'results', results, 'seen', seen, 'counts', coalesce(counts, '{}'))
             order by day), '[]')
      from (select day, count(*) as results, sum(coalesce(
                     nullif((metrics->>'views')::float8, 0), (metrics->>'impressions')::float8, 0)) as seen
            from latest group by day) days
      left join sums using (day)),
    'picks_by_day', (
      select coalesce(jsonb_object_agg(day, people), '{}')
      from (select day, sum(picks + beyond_picks) as people from sl_traffic
            where item_id = v_id and day >= v_since group by day) traffic),
    'posts', (
      select coalesce(jsonb_agg(post), '[]')
      from (select platform, post_id, pick_id, published_at, o.occurred_at as read_at,
                   coalesce(jsonb_strip_nulls(o.metrics), '{}') as counts
            from (select * from sl_posts where item_id = v_id
                  order by published_at desc, post_id collate "C" desc limit v_limit) k
            left join lateral (
              select occurred_at, metrics from semantic_outcomes
              where platform = k.platform and post_id = k.post_id and status = 'counted') o on true
            order by published_at desc, post_id collate "C" desc) post),
    'picks', (
      select coalesce(jsonb_agg(sl_pick_json(k) order by created_at desc, id collate "C" desc), '[]')
      from sl_picks k where id = any (array(
        select id from sl_picks where item_id = v_id
        order by created_at desc, id collate "C" desc limit v_limit))),
    'child_ids', array(
      select id from sl_variants where parent_id = v_id order by seq desc limit v_limit));
end $$;

-- Reword a variant that is not an item yet. Its vector was of the old words.
create function sl_reword_variant_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  update sl_variants set content = p->>'content', embedding = null
  where id = p->>'id' and not exists (select from semantic_items where id = p->>'id');
  select '{}'::jsonb;
$$;

-- ---- What deleting and erasing share ------------------------------------------------------------

-- A hash of each thing that was deleted or erased, by which its redelivery is known.
create table sl_tombstones (
  digest text primary key
);

create function sl_tombstone(variadic p_parts text[]) returns text
language sql stable set search_path = public, pg_temp as $$
  select left(encode(sha256(convert_to(to_json(p_parts)::text, 'UTF8')), 'hex'), 32)
$$;

create function sl_has_tombstone(variadic p_parts text[]) returns boolean
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_digest text := sl_tombstone(variadic p_parts);
begin
  return exists (select from sl_tombstones where digest = v_digest);
end $$;

create function sl_without_texts(p_text text, p_texts text[]) returns text
language plpgsql immutable set search_path = public, pg_temp as $$
declare
  v_text text;
begin
  foreach v_text in array p_texts loop
    p_text := replace(p_text, v_text, '[removed]');
  end loop;
  return p_text;
end $$;

-- A document less the members that are about `item_ids` or `signals`, the notes that copy those
-- signals, and any of `texts` in its prose. `curation/rules/redaction.py` is the same rule.
create function sl_redact(p_value jsonb, p_what jsonb, p_field text default '') returns jsonb
language plpgsql stable set search_path = public, pg_temp as $$
begin
  if jsonb_typeof(p_value) = 'array' then
    return (select coalesce(jsonb_agg(sl_redact(value, p_what, p_field) order by ordinality), '[]')
            from jsonb_array_elements(p_value) with ordinality
            where not coalesce(
              p_what->'item_ids' ? (value->>'item_id')
              or (value->>'kind' = 'variant' and p_what->'item_ids' ? (value->>'source'))
              or p_what->'signals' @> (value->'signal'), false));
  elsif jsonb_typeof(p_value) = 'object' then
    if p_value ? 'note'
       and p_what->'signals' @> to_jsonb(substring(p_value->>'source', '^signal:(\d{1,18})$')::bigint) then
      p_value := p_value || '{"note": "[removed]"}';
    end if;
    return (select coalesce(jsonb_object_agg(key, sl_redact(value, p_what, key)), '{}')
            from jsonb_each(p_value));
  elsif jsonb_typeof(p_value) = 'string' and p_field in (
    'context', 'description', 'error', 'excerpt', 'insight', 'name', 'note', 'notes', 'problems',
    'reason', 'retired_because', 'steps', 'text', 'triggers') then
    return to_jsonb(sl_without_texts(p_value #>> '{}', sl_texts(p_what->'texts')));
  end if;
  return p_value;
end $$;

-- Redact a tribe's playbook and its snapshots. A reflection that is under way loses its lease.
create function sl_redact_playbooks(p_tribe text, p_what jsonb) returns void
language sql set search_path = public, pg_temp as $$
  update sl_tribes
  set playbook = sl_redact(playbook, p_what), holder = null, leased_until = null,
      playbook_additions = sl_redact(playbook_additions, p_what)
  where tribe = p_tribe;
  update sl_snapshots set playbook = sl_redact(playbook, p_what) where tribe = p_tribe;
$$;

create function sl_redact_runs(p_texts text[]) returns void
language sql set search_path = public, pg_temp as $$
  update sl_runs set record = sl_redact(record, jsonb_build_object('texts', p_texts))
  where record->'problems' <> '[]';
$$;

-- Delete the models with these names, and those whose names start with these prefixes. A `learn`
-- that is under way may yet store them from what it has read, so the next one drops them again.
create function sl_drop_models(p_names text[], p_prefixes text[]) returns void
language plpgsql set search_path = public, pg_temp as $$
begin
  delete from sl_models where name = any (p_names) or name ^@ any (p_prefixes);
  if 'fitted' = any (p_names) then
    update sl_jobs set cursor = cursor - 'fit' where job = 'learn';
  end if;
  if exists (select from sl_jobs where job = 'learn' and holder is not null) then
    insert into sl_models as m values (
      'dropped', jsonb_build_object('names', p_names, 'prefixes', p_prefixes))
    on conflict (name) do update set body = jsonb_build_object(
      'names', array(select distinct unnest(sl_texts(m.body->'names') || p_names)),
      'prefixes', array(select distinct unnest(sl_texts(m.body->'prefixes') || p_prefixes)));
  end if;
end $$;

-- Returns whether there were any.
create function sl_drop_models_again_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_dropped jsonb;
begin
  delete from sl_models where name = 'dropped' returning body into v_dropped;
  delete from sl_models
  where name = any (sl_texts(v_dropped->'names')) or name ^@ any (sl_texts(v_dropped->'prefixes'));
  update sl_tribes set survey = null where v_dropped->'names' ? ('account:' || tribe);
  return jsonb_build_object('dropped', v_dropped is not null);
end $$;

-- The loop's tables that have this column, so that a new table is covered from the start.
create function sl_tables_with(p_column name) returns setof name
language sql stable set search_path = public, pg_temp as $$
  select relname from pg_class c join pg_attribute a on a.attrelid = c.oid
  where relnamespace = 'public'::regnamespace and relkind = 'r' and relname like 'sl\_%'
    and attname = p_column and not attisdropped
  order by relname
$$;

-- The time at which a page of picks ends, or null if it is the last. No index names a pick's
-- subject or tribe, which every select would pay for, so all picks are walked in order of time.
create function sl_end_of_picks(p_after timestamptz, p_limit integer) returns timestamptz
language sql stable set search_path = public, pg_temp as $$
  select created_at from sl_picks where created_at > p_after
  order by created_at offset p_limit - 1 limit 1
$$;

-- `core/rules/assignments.py` has the same rule: a hash of the three as JSON in ASCII.
create function sl_assignment_key(p_subject text, p_tribe text, p_kind text) returns text
language plpgsql stable set search_path = public, pg_temp as $$
declare
  v_named text := format('[%s, %s, %s]', to_json(p_subject), coalesce(to_json(p_tribe), 'null'),
                         coalesce(to_json(p_kind), 'null'));
begin
  if v_named ~ '[^ -~]' then
    select string_agg(case when code < 127 then chr(code)
                           when code < 65536 then '\u' || lpad(to_hex(code), 4, '0')
                           else '\u' || to_hex(55232 + (code >> 10))
                                || '\u' || to_hex(56320 + (code & 1023)) end, '' order by place)
    into v_named
    from string_to_table(v_named, null) with ordinality c(letter, place), ascii(letter) code;
  end if;
  return encode(sha256(convert_to(v_named, 'UTF8')), 'hex');
end $$;

-- ---- Deleting items -----------------------------------------------------------------------------

-- Those of `ids` that no item has, and that were deleted; or whose post, at the same place, was.
create function sl_find_deleted_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(wanted), '[]')
  from unnest(sl_texts(p->'ids')) with ordinality given(wanted, place),
       lateral (select p->'posts'->(place::integer - 1)) k(post)
  where exists (select from sl_tombstones)
    and (sl_has_tombstone('item', wanted) or sl_has_tombstone('post', post->>0, post->>1))
    and not exists (select from semantic_items where id = wanted offset 0)
$$;

-- Delete up to `limit` rows of the items' records and, once none is left, the items and all that
-- quotes them. Returns whether that is done.
create function sl_delete_items_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp set jit = off as $$
declare
  v_ids text[] := sl_texts(p->'item_ids');
  v_texts text[] := sl_texts(p->'texts');
  v_tribes text[] := sl_texts(p->'tribes');
  v_limit integer := p->>'limit';
  v_picks text[];
  v_outcomes integer;
begin
  perform pg_advisory_xact_lock(hashtext('sl_put_items'));
  perform sl_lock_items(v_ids);
  update semantic_items set archived_at = (p->>'now')::timestamptz
  where id = any (v_ids) and archived_at is null;

  v_picks := array(select id from sl_picks where item_id = any (v_ids) limit v_limit);
  delete from sl_events where pick_id = any (v_picks);
  delete from sl_event_batches where pick_id = any (v_picks);
  delete from sl_picks where id = any (v_picks);
  delete from semantic_outcomes where id = any (array(
    select id from semantic_outcomes where item_id = any (v_ids) limit v_limit));
  get diagnostics v_outcomes = row_count;
  if v_limit in (v_outcomes, cardinality(v_picks)) then
    return '{"done": false}';
  end if;

  insert into sl_tombstones
  select sl_tombstone('item', id) from unnest(v_ids || sl_texts(p->'aliases')) id
  union select sl_tombstone('post', platform, post_id) from sl_posts where item_id = any (v_ids)
  on conflict do nothing;
  delete from sl_tallies t using sl_posts k
  where k.item_id = any (v_ids) and (t.platform, t.post_id) = (k.platform, k.post_id);
  delete from sl_polls t using sl_posts k
  where k.item_id = any (v_ids) and (t.platform, t.post_id) = (k.platform, k.post_id);

  perform sl_redact_playbooks(tribe, p) from unnest(v_tribes) tribe;
  perform sl_redact_runs(v_texts);
  update sl_tribes set survey = null where tribe = any (v_tribes);
  update sl_signals set item_id = null, pick_id = null
  where tribe = any (v_tribes) and item_id = any (v_ids);
  update sl_signals set evidence = sl_without_texts(evidence, v_texts)
  where tribe = any (v_tribes) and exists (select from unnest(v_texts) t where strpos(evidence, t) > 0);
  update sl_signal_details
  set user_snippets = array(select sl_without_texts(s, v_texts) from unnest(user_snippets) s),
      assistant_snippets = array(select sl_without_texts(s, v_texts) from unnest(assistant_snippets) s)
  where tribe = any (v_tribes) and exists (
    select from unnest(v_texts) t, unnest(user_snippets || assistant_snippets) s where strpos(s, t) > 0);
  perform sl_drop_models(sl_texts(p->'models'->'names'), sl_texts(p->'models'->'prefixes'));

  -- The text of an archived copy is also in the past of the item that it was made from.
  with copied as (
    select left(id, -9) as origin, content
    from (select id, content from semantic_items where id = any (v_ids)
          union select item_id, content from sl_item_versions where item_id = any (v_ids)) texts
    where id ~ '@[0-9a-f]{8}$'),
  variants as (
    update sl_variants v set content = '[removed]', embedding = null from copied c
    where (v.id, v.content) = (c.origin, c.content) and v.tribe = any (v_tribes))
  update sl_item_versions v set content = '[removed]' from copied c
  where (v.item_id, v.content) = (c.origin, c.content) and v.tribe = any (v_tribes);
  delete from sl_variants where id = any (v_ids);
  delete from semantic_items where id = any (v_ids);
  return '{"done": true}';
end $$;

-- A webhook's result for a deleted item's post is dropped, and one for an erased pick loses its payload.
create function sl_screen_waiting_outcome() returns trigger
language plpgsql set search_path = public, pg_temp as $$
declare
  v_post sl_posts := (select k from sl_posts k where (platform, post_id) = (new.platform, new.post_id));
begin
  if v_post.item_id is null and sl_has_tombstone('post', new.platform, new.post_id) then
    return null;
  elsif sl_has_tombstone('pick', coalesce(new.outcome->>'pick_id', v_post.pick_id)) then
    new.outcome := new.outcome || '{"payload": {}}';
  end if;
  return new;
end $$;

create trigger sl_screen_waiting_outcome before insert on sl_waiting_outcomes
for each row execute function sl_screen_waiting_outcome();

-- ---- Erasing a person ---------------------------------------------------------------------------

create function sl_screen_outcome() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  if sl_has_tombstone('pick', new.pick_id) then
    new.payload := '{}';
    new.rationale := '';
    new.tags := '{}';
    new.meta := '{}';
  end if;
  return new;
end $$;

-- With no payload there is nothing of the person's for a critic to quote, so nothing is looked up.
create trigger sl_screen_new_outcome before insert on semantic_outcomes for each row
when (new.pick_id is not null and new.payload <> '{}') execute function sl_screen_outcome();
create trigger sl_screen_reviewed_outcome before update of rationale on semantic_outcomes for each row
when (new.pick_id is not null and new.rationale <> old.rationale) execute function sl_screen_outcome();

-- A signal is known again by its pick or, if it has none, by its subject and its words.
create function sl_screen_signal() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  if (case when new.pick_id is null then sl_has_tombstone('signal', new.subject, new.evidence)
           else sl_has_tombstone('pick', new.pick_id) end) then
    new.subject := null;
    new.evidence := '[removed]';
  end if;
  return new;
end $$;

create trigger sl_screen_signal before insert on sl_signals
for each row execute function sl_screen_signal();

create function sl_screen_snippets() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  if exists (select from sl_signals where (tribe, number) = (new.tribe, new.number)
             and subject is null and evidence = '[removed]') then
    new.user_snippets := '{}';
    new.assistant_snippets := '{}';
  end if;
  return new;
end $$;

create trigger sl_screen_snippets before insert on sl_signal_details
for each row execute function sl_screen_snippets();

-- Take the subject and the words from these signals, and from the playbooks that drew on them.
create function sl_erase_signals(p_signals sl_signals[], p jsonb) returns integer
language plpgsql set search_path = public, pg_temp as $$
begin
  perform sl_redact_playbooks(tribe, jsonb_build_object(
    'signals', jsonb_agg(distinct number),
    'texts', p->'texts' || coalesce(
      jsonb_agg(distinct said) filter (where length(said) >= (p->>'shortest_quotation')::integer), '[]')))
  from unnest(p_signals) s left join sl_signal_details d using (tribe, number),
       unnest(s.evidence || d.user_snippets || d.assistant_snippets) said
  group by tribe order by tribe;
  insert into sl_tombstones
  select distinct sl_tombstone('signal', subject, evidence) from unnest(p_signals) where pick_id is null
  on conflict do nothing;
  update sl_signal_details d set user_snippets = '{}', assistant_snippets = '{}'
  from unnest(p_signals) e where (d.tribe, d.number) = (e.tribe, e.number);
  update sl_signals s set subject = null, evidence = '[removed]'
  from unnest(p_signals) e where (s.tribe, s.number) = (e.tribe, e.number);
  return cardinality(p_signals);
end $$;

create function sl_erase_outcomes(p_ids text[]) returns integer
language sql set search_path = public, pg_temp as $$
  select sl_lock_items(array(select item_id from semantic_outcomes where id = any (p_ids)));
  update semantic_outcomes set payload = '{}', rationale = '', tags = '{}', meta = '{}'
  where id = any (p_ids);
  select cardinality(p_ids);
$$;

-- Whether a pick's subject has been erased, so that nothing of theirs may be stored with it again.
create function sl_is_erased_pick_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select jsonb_build_object(
    'erased', exists (select from sl_tombstones where digest = sl_tombstone('pick', p->>'id')))
$$;

-- One page of each `step` of an erasure. Returns what it changed, and the `after` of the next page.
create function sl_erase_subject_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp set jit = off as $$
declare
  v_subject text := p->>'subject';
  v_limit integer := p->>'limit';
  v_after timestamptz;
  v_end timestamptz;
  v_last text;
  v_ids text[];
  v_counts jsonb := '{}';
  v_signals sl_signals[];
  v_table name;
begin
  case p->>'step'
  when 'picks' then
    v_after := coalesce(p->>'after', '-infinity');
    v_end := sl_end_of_picks(v_after, v_limit);
    v_ids := array(select id from sl_picks where subject = v_subject
                   and created_at > v_after and created_at <= coalesce(v_end, 'infinity'));
    v_last := to_jsonb(v_end) #>> '{}';
    if v_ids <> '{}' then
      -- A writer of outcomes or signals now either has finished, or will see the tombstones.
      perform sl_lock_items(array(select item_id from sl_picks where id = any (v_ids)));
      perform from sl_tribes where tribe in (select tribe from sl_picks where id = any (v_ids))
      order by tribe for no key update;
      insert into sl_tombstones select sl_tombstone('pick', id) from unnest(v_ids) id
      on conflict do nothing;
      v_counts := jsonb_build_object(
        'picks', cardinality(v_ids),
        'outcomes', sl_erase_outcomes(array(select id from semantic_outcomes where pick_id = any (v_ids))),
        'signals', sl_erase_signals(array(select s from sl_signals s where pick_id = any (v_ids)), p));
      update sl_waiting_outcomes w set outcome = outcome || '{"payload": {}}'
      where outcome->>'pick_id' = any (v_ids) or exists (
        select from sl_posts k where (k.platform, k.post_id) = (w.platform, w.post_id)
        and k.pick_id = any (v_ids) offset 0);
      perform sl_drop_models(array['context:' || tribe, 'segments:' || tribe], '{tastes}')
      from sl_pick_contexts where pick_id = any (v_ids) group by tribe;
      delete from sl_pick_contexts where pick_id = any (v_ids);
      delete from sl_assignments where key = any (array(
        select sl_assignment_key(v_subject, t, k)
        from (select distinct s.tribe, kind from sl_picks s join sl_item_versions using (item_id)
              where s.id = any (v_ids)) earlier,
             unnest(array[tribe, null]) t, unnest(array[kind, null]) k));
      update sl_picks set subject = null, routing = null,
                          explanation = explanation || '{"reason": "[removed]"}'
      where id = any (v_ids);
    end if;
  when 'signals' then
    v_signals := array(select s from sl_signals s where subject = v_subject);
    v_counts := jsonb_build_object('signals', sl_erase_signals(v_signals, p));
  when 'payloads' then
    with page as (
      select id, payload, pick_id from semantic_outcomes where id > coalesce(p->>'after', '')
      order by id limit v_limit)
    select case when count(*) = v_limit then max(id) end,
           coalesce(array_agg(id) filter (where payload <> '{}' and jsonb_path_exists(
             payload, 'strict $.** ? (@ == $subject)', p, true)), '{}')
    into v_last, v_ids from page;
    insert into sl_tombstones
    select distinct sl_tombstone('pick', pick_id) from semantic_outcomes
    where id = any (v_ids) and pick_id is not null on conflict do nothing;
    v_counts := jsonb_build_object('outcomes', sl_erase_outcomes(v_ids));
    update sl_waiting_outcomes set outcome = outcome || '{"payload": {}}'
    where v_last is null
      and jsonb_path_exists(outcome->'payload', 'strict $.** ? (@ == $subject)', p, true);
  when 'rest' then
    delete from sl_assignments where key = any (array(
      select sl_assignment_key(v_subject, t, k) from (
        select distinct t, k from sl_pool_sizes, unnest(array[tribe, null]) t, unnest(array[kind, null]) k
      ) pools));
    delete from sl_unmatched
    where exists (select from unnest(sl_texts(p->'texts')) t where strpos(message, t) > 0);
    perform sl_redact_runs(sl_texts(p->'texts'));
    -- Any other table's rows about the subject go whole.
    for v_table in select t from sl_tables_with('subject') t where t not in ('sl_picks', 'sl_signals')
    loop
      execute format('delete from %I where subject = $1', v_table) using v_subject;
    end loop;
  end case;
  return jsonb_build_object('counts', v_counts, 'after', v_last);
end $$;

-- ---- Renaming a tribe ---------------------------------------------------------------------------

-- The renames that are under way. Each can be taken up again where it stopped.
create table sl_renames (
  old text primary key,
  new text not null unique,
  signals bigint not null  -- How many the tribe had at the start. These keep their numbers.
);

-- A document with the tribe's new name in each field called `tribe`.
create function sl_with_tribe(p_value jsonb, p_old text, p_new text) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select replace(p_value::text, format('"tribe": %s', to_json(p_old)),
                 format('"tribe": %s', to_json(p_new)))::jsonb
$$;

-- Start a rename, and move the playbook and the models. Returns a `verdict`.
create function sl_begin_rename_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
declare
  v_old text := p->>'old';
  v_new text := p->>'new';
  t sl_tribes;
begin
  perform pg_advisory_xact_lock(hashtext('sl_put_items'));
  if exists (select from sl_renames where (old, new) = (v_old, v_new)) then
    return '{"verdict": "begun"}';
  elsif exists (select from sl_renames where array[old, new] && array[v_old, v_new]) then
    return '{"verdict": "busy"}';
  end if;
  select * into t from sl_tribes where tribe = v_old for update;
  if not (found or exists (select from sl_pool_sizes where tribe = v_old)) then
    return '{"verdict": "unknown"}';
  elsif exists (select from sl_pool_sizes where tribe = v_new)
        or exists (select from sl_tribes where tribe = v_new and (signals > 0 or playbook is not null)) then
    return '{"verdict": "taken"}';
  end if;
  insert into sl_renames values (v_old, v_new, coalesce(t.signals, 0));
  delete from sl_tribes where tribe = v_new;
  if t.tribe is not null then
    insert into sl_tribes (tribe, signals, first_signal_at, progress, playbook, survey, playbook_additions)
    values (v_new, t.signals, t.first_signal_at, t.progress, sl_with_tribe(t.playbook, v_old, v_new),
            t.survey, t.playbook_additions);
    update sl_tribes set holder = null, leased_until = null where tribe = v_old;
    update sl_snapshots set tribe = v_new, playbook = sl_with_tribe(playbook, v_old, v_new)
    where tribe = v_old;
  end if;
  insert into sl_models as m
  select prefix || v_new, sl_with_tribe(body, v_old, v_new)
  from unnest(sl_texts(p->'prefixes')) prefix join sl_models on name = prefix || v_old
  on conflict (name) do update set body = excluded.body;
  perform sl_move_signals(v_old, v_new, (p->>'limit')::integer);
  return '{"verdict": "begun"}';
end $$;

-- Move a tribe's newest signals, which are those that work still waits on. Returns how many.
create function sl_move_signals(p_old text, p_new text, p_limit integer) returns integer
language plpgsql set search_path = public, pg_temp as $$
declare
  v_kept bigint := (select signals from sl_renames where old = p_old);
  v_numbers bigint[];
  v_shift bigint := 0;
  v_late bigint;
begin
  perform from sl_tribes where tribe in (p_old, p_new) order by tribe for no key update;
  -- Those that came under the old name after the start all move at once, behind the new name's own.
  v_late := (select count(*) from sl_signals where tribe = p_old and number > v_kept);
  v_numbers := array(select number from sl_signals where tribe = p_old
                     order by number desc limit greatest(p_limit, v_late));
  if v_late > 0 then
    insert into sl_tribes as t (tribe, signals, first_signal_at)
    select p_new, v_late, first_signal_at from sl_tribes where tribe = p_old
    on conflict (tribe) do update set signals = t.signals + v_late
    returning signals - v_numbers[1] into v_shift;
  end if;
  insert into sl_signals
  select p_new, case when number > v_kept then number + v_shift else number end, batch_id, type,
         evidence, confidence, source, pick_id, item_id, subject, created_at
  from sl_signals where tribe = p_old and number = any (v_numbers);
  update sl_signal_details
  set tribe = p_new, number = case when number > v_kept then number + v_shift else number end
  where tribe = p_old and number = any (v_numbers);
  delete from sl_signals where tribe = p_old and number = any (v_numbers);
  return cardinality(v_numbers);
end $$;

-- One page of each `step` of a rename. Returns the `after` of the next page.
create function sl_rename_tribe_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp set jit = off as $$
declare
  v_old text := p->>'old';
  v_new text := p->>'new';
  v_limit integer := p->>'limit';
  v_after timestamptz;
  v_end timestamptz;
  v_next text;
  v_ids text[];
  v_seq bigint;
  v_table name;
begin
  perform from sl_renames where (old, new) = (v_old, v_new) for update;
  if not found then
    return '{"after": null}';
  end if;
  case p->>'step'
  when 'items' then
    perform pg_advisory_xact_lock(hashtext('sl_put_items'));
    v_ids := array(select id from semantic_items where tribe = v_old limit v_limit);
    perform sl_lock_items(v_ids);
    v_seq := (select coalesce(max(seq), 0) from sl_item_versions);
    update semantic_items set tribe = v_new where id = any (v_ids);
    -- A new name is no change to an item.
    delete from sl_item_versions where item_id = any (v_ids) and seq > v_seq;
    update sl_item_versions set tribe = v_new where item_id = any (v_ids) and tribe = v_old;
    if v_ids <> '{}' then
      v_next := '';
    end if;
    update sl_routes set body = body || jsonb_build_object('tribe', v_new)
    where coalesce(body->>'tribe', id) = v_old;
    if found then
      update sl_route_set set version = gen_random_uuid() where singleton;
    end if;
  when 'picks' then
    v_after := coalesce(p->>'after', '-infinity');
    v_end := sl_end_of_picks(v_after, v_limit);
    v_next := to_jsonb(v_end) #>> '{}';
    v_ids := array(select id from sl_picks where tribe = v_old
                   and created_at > v_after and created_at <= coalesce(v_end, 'infinity'));
    with given as (
      select distinct subject, k from sl_picks s join semantic_item_scores i using (item_id),
                                      unnest(array[i.kind, null]) k
      where s.id = any (v_ids) and subject is not null),
    moved as (
      delete from sl_assignments a using given where key = sl_assignment_key(subject, v_old, k)
      returning sl_assignment_key(subject, v_new, k), item_ids, arm, seen_at)
    insert into sl_assignments select * from moved on conflict do nothing;
    update sl_picks set tribe = v_new, routing = sl_with_tribe(routing, v_old, v_new)
    where id = any (v_ids);
    update sl_pick_contexts set tribe = v_new where pick_id = any (v_ids);
  when 'signals' then
    if sl_move_signals(v_old, v_new, v_limit) >= v_limit then
      v_next := '';
    end if;
  when 'rest' then
    perform from sl_tribes where tribe = v_old for update;
    perform sl_move_signals(v_old, v_new, 1000000);
    delete from sl_tribes where tribe = v_old;
    for v_table in select t from sl_tables_with('tribe') t
                   where t not in ('sl_picks', 'sl_pool_sizes', 'sl_signals', 'sl_signal_details') loop
      execute format('update %I set tribe = $2 where tribe = $1', v_table) using v_old, v_new;
    end loop;
    perform sl_drop_models(array(select prefix || v_old from unnest(sl_texts(p->'prefixes')) prefix),
                           array['shares:', 'checkpoint:' || v_old || '|']);
    update sl_jobs set cursor = cursor - array(
      select key from jsonb_each(cursor) where value = to_jsonb(v_old) and key ~ '_tribe$')
    where cursor <> '{}';
    delete from sl_renames where old = v_old;
  end case;
  return jsonb_build_object('after', v_next);
end $$;

select sl_secure(
  '{sl_pool_sizes, sl_tombstones, sl_renames}',
  '{sl_count_pools, sl_list_pool_sizes_v1, sl_list_items_v1, sl_get_item_pasts_v1,
    sl_read_item_activity_v1, sl_reword_variant_v1, sl_tombstone, sl_has_tombstone, sl_without_texts,
    sl_redact, sl_redact_playbooks, sl_redact_runs, sl_drop_models, sl_drop_models_again_v1,
    sl_tables_with, sl_end_of_picks, sl_assignment_key, sl_find_deleted_v1, sl_delete_items_v1,
    sl_screen_waiting_outcome, sl_screen_outcome, sl_screen_signal,
    sl_screen_snippets, sl_erase_signals, sl_erase_outcomes, sl_erase_subject_v1,
    sl_is_erased_pick_v1, sl_with_tribe,
    sl_begin_rename_v1, sl_move_signals, sl_rename_tribe_v1}');

-- =================================================================================================
-- The change log
-- =================================================================================================

-- It holds no text and no subject, so deleting and erasing have nothing to take from it.
create table sl_changes (
  seq bigint generated by default as identity primary key,
  id text not null unique,
  at timestamptz not null,
  key text not null,  -- The name of the key that made it.
  action text not null,
  tribe text,
  targets text[] not null,  -- The ids or names that it was about.
  fields text[] not null,  -- The names of the request's fields.
  finished boolean not null  -- False if it failed on the way, and may be partly done.
);
create index sl_changes_by_key on sl_changes (key, seq);
create index sl_changes_by_target on sl_changes using gin (targets);

create function sl_add_change_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  insert into sl_changes (id, at, key, action, tribe, targets, fields, finished)
  select id, at, key, action, tribe, targets, fields, finished
  from jsonb_populate_record(null::sl_changes, p) on conflict (id) do nothing;
  select '{}'::jsonb;
$$;

-- Newest first.
create function sl_list_changes_v1(p jsonb) returns jsonb
language plpgsql stable
set search_path = public, pg_temp set plan_cache_mode = force_custom_plan as $$
declare
  v_key text := p->>'key';
  v_target text := p->>'target';
  v_before bigint := p->>'before';
begin
  return (
    select coalesce(jsonb_agg(c order by number desc), '[]')
    from (select seq as number, at, key, action, tribe, targets, fields, finished from sl_changes
          where (v_key is null or key = v_key) and (v_target is null or targets @> array[v_target])
            and (v_before is null or seq < v_before)
          order by seq desc limit (p->>'limit')::integer) c);
end $$;

select sl_secure('{sl_changes}', '{sl_add_change_v1, sl_list_changes_v1}');

-- =================================================================================================
-- Alerts
-- =================================================================================================

create table sl_alerts (
  id text primary key,  -- A hash of what it is about.
  holder text not null,
  held_until timestamptz  -- Null once it has been delivered.
);

create function sl_list_sent_alerts_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(id), '[]') from sl_alerts
  where id in (select unnest(sl_texts(p->'ids'))) and held_until is null
$$;

-- The sole right to send an alert, unless it has been delivered or another run holds it.
create function sl_claim_alert_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
begin
  insert into sl_alerts as a values (p->>'id', p->>'holder', (p->>'until')::timestamptz)
  on conflict (id) do update set holder = excluded.holder, held_until = excluded.held_until
    where a.held_until <= (p->>'now')::timestamptz
       or (a.holder = excluded.holder and a.held_until is not null);
  return jsonb_build_object('claimed', found);
end $$;

create function sl_mark_alert_sent_v1(p jsonb) returns jsonb
language sql set search_path = public, pg_temp as $$
  update sl_alerts set held_until = null where id = p->>'id';
  select '{}'::jsonb;
$$;

-- The tribes with an item that has results, and whose summary has changed since then.
create function sl_list_active_tribes_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_agg(distinct tribe), '[]') from semantic_item_scores
  where attempts > 0 and updated_at >= (p->>'since')::timestamptz
$$;

select sl_secure(
  '{sl_alerts}',
  '{sl_list_sent_alerts_v1, sl_claim_alert_v1, sl_mark_alert_sent_v1, sl_list_active_tribes_v1}');

-- =================================================================================================
-- Backups
-- =================================================================================================

-- The table of this name. A name without one of the loop's prefixes is refused.
create function sl_own_table(p_name text) returns regclass
language plpgsql stable set search_path = public, pg_temp as $$
begin
  if p_name !~ '^(sl|semantic)_[a-z_]+$' then
    raise sqlstate 'PT422' using message = 'table: it is not one of the loop''s tables';
  end if;
  return p_name::regclass;
end $$;

-- The columns of a table's primary key, as a list for SQL text.
create function sl_key_columns(p_table regclass) returns text
language sql stable set search_path = public, pg_temp as $$
  select string_agg(quote_ident(a.attname), ', ' order by k.place)
  from pg_index i, unnest(i.indkey) with ordinality k(attnum, place), pg_attribute a
  where i.indrelid = p_table and i.indisprimary and a.attrelid = p_table and a.attnum = k.attnum
$$;

-- A page of a table: the rows that follow the row `after`, in the order of the primary key. The
-- queue is not exported, so its outcomes are counted first.
create function sl_dump_rows_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, extensions, pg_temp set extra_float_digits = 1 as $$
declare
  v_table regclass := sl_own_table(p->>'table');
  v_rows jsonb;
begin
  if p->>'after' is null then
    perform sl_count_queued(array(select item_id from sl_queued_outcomes));
  end if;
  execute format(
    'select coalesce(jsonb_agg(page order by %2$s), ''[]'')
     from (select * from %1$s where %3$s order by %2$s limit $2) page',
    v_table, sl_key_columns(v_table),
    case when p->>'after' is null then 'true' else format(
      '(%2$s) > (select %2$s from jsonb_populate_record(null::%1$s, $1))',
      v_table, sl_key_columns(v_table)) end)
  into v_rows using p->'after', (p->>'limit')::integer;
  return v_rows;
end $$;

-- Insert or replace rows. A column that they lack takes its default, so older exports load.
-- A row whose parent was made after the parent's table was exported is left out.
create function sl_load_rows_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, extensions, pg_temp as $$
declare
  v_table regclass := sl_own_table(p->>'table');
  v_columns text;
  v_new_values text;
  v_has_parents text;
  v_loaded integer;
  v_identity name;
begin
  select string_agg(quote_ident(attname), ', '), string_agg(format('excluded.%I', attname), ', ')
  into v_columns, v_new_values
  from pg_attribute
  where attrelid = v_table and attnum > 0 and attgenerated = '' and p->'rows'->0 ? attname;

  select string_agg(format('exists (select from %s where %s offset 0)', parent, matches), ' and ')
  into v_has_parents
  from (select c.confrelid::regclass as parent,
               string_agg(format('%I = given.%I', theirs.attname, ours.attname), ' and ') as matches
        from pg_constraint c, unnest(c.conkey, c.confkey) k(ours, theirs),
             pg_attribute ours, pg_attribute theirs
        where c.conrelid = v_table and c.contype = 'f'
          and (ours.attrelid, ours.attnum) = (c.conrelid, k.ours)
          and (theirs.attrelid, theirs.attnum) = (c.confrelid, k.theirs)
        group by c.oid, c.confrelid) foreign_keys;

  execute format(
    'insert into %1$s (%2$s) select %2$s from jsonb_populate_recordset(null::%1$s, $1) given
     where %3$s on conflict (%4$s) do update set (%2$s) = row(%5$s)',
    v_table, v_columns, coalesce(v_has_parents, 'true'), sl_key_columns(v_table), v_new_values)
  using p->'rows';
  get diagnostics v_loaded = row_count;

  for v_identity in select attname from pg_attribute where attrelid = v_table and attidentity <> ''
  loop
    perform setval(counter, greatest(nextval(counter), (
      select max((r->>v_identity)::bigint) from jsonb_array_elements(p->'rows') r)))
    from pg_get_serial_sequence(v_table::text, v_identity) counter;
  end loop;
  return jsonb_build_object('loaded', v_loaded);
end $$;

select sl_secure('{}', '{sl_own_table, sl_key_columns, sl_dump_rows_v1, sl_load_rows_v1}');


-- =================================================================================================
-- Compatibility RPCs
-- =================================================================================================

-- The four functions that the TypeScript library calls, over the same logic as ours.

-- A vector comes as text, since that alone takes both pgvector's own form and a JSON list through
-- every REST layer. Some drop the list's brackets.
create function sl_parse_vector(p_text text) returns vector
language sql immutable set search_path = public, extensions, pg_temp as $$
  select ('[' || btrim(p_text, E'[]{} \t\r\n') || ']')::vector
$$;

-- Insert or replace one item.
create function sl_upsert_item(
  p_id text, p_tribe text, p_kind text, p_content text, p_embedding text default null,
  p_metadata jsonb default '{}', p_created_at timestamptz default null,
  p_updated_at timestamptz default null, p_archived_at timestamptz default null)
returns void
language plpgsql set search_path = public, extensions, pg_temp as $$
begin
  if vector_norm(sl_parse_vector(p_embedding)) = 0 then
    raise sqlstate 'PT422' using message = 'p_embedding: a zero vector has no direction';
  end if;
  perform sl_put_items_v1(jsonb_build_object('items', jsonb_build_array(jsonb_build_object(
    'id', p_id, 'tribe', p_tribe, 'kind', p_kind, 'content', p_content,
    'embedding', sl_parse_vector(p_embedding)::text, 'terms', '[]'::jsonb,
    'metadata', coalesce(p_metadata, '{}'),
    'created_at', coalesce(p_created_at, now()), 'updated_at', coalesce(p_updated_at, now()),
    'archived_at', p_archived_at))));
  update semantic_items set archived_at = p_archived_at
  where id = p_id and archived_at is null and p_archived_at is not null;
end $$;

-- The nearest items with their summaries or, with no query, those with the best average.
create function sl_match_items(
  p_tribe text default null, p_kind text default null, p_query_embedding text default null,
  p_limit integer default 8, p_min_similarity double precision default 0,
  p_include_archived boolean default false)
returns table (
  id text, tribe text, kind text, content text, embedding vector, metadata jsonb,
  created_at timestamptz, updated_at timestamptz, archived_at timestamptz,
  similarity double precision, attempts integer, score_sum double precision,
  score_avg double precision, critic_avg double precision, engagement_avg double precision,
  last_score double precision, last_critic_score double precision,
  last_engagement_score double precision, last_outcome_at timestamptz)
language sql stable set search_path = public, extensions, pg_temp as $$
  select i.id, i.tribe, i.kind, i.content, i.embedding, i.metadata, i.created_at, i.updated_at,
         i.archived_at, c.similarity, s.attempts, s.score_sum, s.score_avg, s.critic_avg,
         s.engagement_avg, s.last_score, s.last_critic_score, s.last_engagement_score,
         s.last_outcome_at
  from json_to_recordset(sl_shortlist_v1(jsonb_build_object(
         'tribe', p_tribe, 'kind', p_kind, 'query_vector', sl_parse_vector(p_query_embedding)::text,
         'include_archived', p_include_archived, 'quotas', jsonb_build_object(
           'whole_pool', 0,
           case when p_query_embedding is null then 'best_average' else 'nearest' end,
           coalesce(p_limit, 8))))->'candidates') c(item jsonb, similarity double precision)
  join semantic_items i on i.id = c.item->>'id'
  join semantic_item_scores s on s.item_id = i.id
  where p_query_embedding is null or c.similarity >= coalesce(p_min_similarity, 0)
  order by c.similarity desc, s.score_avg desc, s.seq
$$;

-- The same two, for a caller in SQL who holds a `vector`. Their parameters have no names, so that
-- the API, which chooses a function by those, sees only the first two.
create function sl_upsert_item(
  text, text, text, text, vector, jsonb default '{}', timestamptz default null,
  timestamptz default null, timestamptz default null)
returns void
language sql set search_path = public, extensions, pg_temp as $$
  select sl_upsert_item($1, $2, $3, $4, $5::text, $6, $7, $8, $9)
$$;

create function sl_match_items(
  text, text, vector, integer default 8, double precision default 0, boolean default false)
returns table (
  id text, tribe text, kind text, content text, embedding vector, metadata jsonb,
  created_at timestamptz, updated_at timestamptz, archived_at timestamptz,
  similarity double precision, attempts integer, score_sum double precision,
  score_avg double precision, critic_avg double precision, engagement_avg double precision,
  last_score double precision, last_critic_score double precision,
  last_engagement_score double precision, last_outcome_at timestamptz)
language sql stable set search_path = public, extensions, pg_temp as $$
  select * from sl_match_items($1, $2, $3::text, $4, $5, $6)
$$;

-- Log an outcome, once for each id. It leaves the summary alone, since that library's next call is
-- sl_apply_outcome. `learn` derives the evidence of such rows later.
create function sl_record_outcome(
  p_item_id text, p_event_id text, p_platform text, p_occurred_at timestamptz, p_metrics jsonb,
  p_payload jsonb, p_engagement_score double precision, p_critic_score double precision,
  p_final_score double precision, p_rationale text default null, p_tags text[] default '{}',
  p_meta jsonb default '{}')
returns void
language plpgsql set search_path = public, pg_temp as $$
begin
  insert into semantic_outcomes (
    id, item_id, platform, occurred_at, metrics, payload, engagement_score, critic_score,
    final_score, rationale, tags, meta)
  values (
    p_event_id, p_item_id, p_platform, p_occurred_at, coalesce(p_metrics, '{}'),
    coalesce(p_payload, '{}'), p_engagement_score, p_critic_score, p_final_score, p_rationale,
    coalesce(p_tags, '{}'), coalesce(p_meta, '{}'))
  on conflict (id) do nothing;
  if found then
    perform sl_add_traffic(p_item_id, (now() at time zone 'UTC')::date, 0, 1);
  end if;
end $$;

-- Add an outcome's scores to the item's summary. It is not idempotent: each call is an attempt.
create function sl_apply_outcome(
  p_item_id text, p_occurred_at timestamptz, p_engagement_score double precision,
  p_critic_score double precision, p_final_score double precision,
  p_decay_factor double precision default 0.95)
returns setof semantic_item_scores
language plpgsql set search_path = public, pg_temp as $$
declare
  s semantic_item_scores;
  o semantic_outcomes;
begin
  select * into s from semantic_item_scores where item_id = p_item_id for no key update;
  if not found then
    raise sqlstate 'PT404' using message = 'p_item_id: no such item; upsert it first';
  end if;
  o.occurred_at := p_occurred_at;
  o.engagement_score := p_engagement_score;
  o.critic_score := p_critic_score;
  o.final_score := p_final_score;
  perform sl_save_summary(
    sl_fold(s, o, 1, p_decay_factor),
    jsonb_build_object('decay_factor', p_decay_factor, 'decay_count', false, 'now', now()));
  return query select * from semantic_item_scores where item_id = p_item_id;
end $$;

select sl_secure('{}', '{sl_parse_vector, sl_record_outcome, sl_apply_outcome}');

-- A name that several functions share is ambiguous, so these go by their oids.
select sl_secure('{}', array(
  select oid::text from pg_proc
  where pronamespace = 'public'::regnamespace and proname in ('sl_upsert_item', 'sl_match_items')));

-- Supabase rounds the floats in JSON to 15 digits, so that a number would not come back as it was
-- stored. Replacing a function drops this setting, so a migration that does so ends with this call.
create function sl_keep_float_digits() returns void
language plpgsql set search_path = public, pg_temp as $$
declare
  v_function regprocedure;
begin
  for v_function in
    select oid from pg_proc
    where pronamespace = 'public'::regnamespace and proname ~ '^sl_\w+_v\d+$'
  loop
    execute format('alter function %s set extra_float_digits = 1', v_function);
  end loop;
end $$;

select sl_secure('{}', '{sl_keep_float_digits}');
select sl_keep_float_digits();
