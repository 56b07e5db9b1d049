-- Calls that must serve every caller: release 0.1 and later ones; a connection that outlives a change
-- to a table; the TypeScript library, through the API or SQL; and Supabase's API, which refuses an
-- `update` that has no `where`.

set search_path = public, extensions;

-- Evidence as release 0.1 must get it, since it takes those cells for results that it cannot read.
-- Later releases ask for `open_picks`.
create function sl_without_open_cells(p_evidence jsonb) returns jsonb
language sql immutable set search_path = public, pg_temp as $$
  select p_evidence - array(select key from jsonb_object_keys(p_evidence) key where key ^@ '2:open|')
$$;

-- The one JSON form of an item with its summaries, in parts and whole. The vector is left out,
-- for its size, and its open picks are added to its evidence. The parts are json, which is several
-- times quicker to build than jsonb.
create or replace view sl_candidates with (security_invoker) as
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

-- All that one select reads: the shortlist that `quotas` describes, the subject's earlier
-- assignment, and the policy's models. It never reads the outcome log.
create or replace function sl_shortlist_v1(p jsonb) returns json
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

-- A page of items, archived ones included, whose ids follow `after`.
create or replace function sl_scan_items_v1(p jsonb) returns jsonb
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

-- A page of a table: the rows that follow the row `after`, in the order of the primary key. The
-- queue is not exported, so its outcomes are counted first.
create or replace function sl_dump_rows_v1(p jsonb) returns jsonb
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

-- Decide again which outcomes count, among the readings of the posts in `p_touched` and the
-- silences of its picks. A post's newest reading counts, a real one before a provisional one. A
-- silence counts while its pick has no other counted outcome. Returns the rows that changed.
--
-- It takes those rows whole. With `select *`, each connection's plan would keep the list of columns,
-- and the call would fail once the table gained another.
create or replace function sl_elect(p_touched semantic_outcomes[]) returns setof semantic_outcomes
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

-- One page of each `step` of a rename. Returns the `after` of the next page.
create or replace function sl_rename_tribe_v1(p jsonb) returns jsonb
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

drop function sl_upsert_item, sl_match_items;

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

select sl_secure('{}', '{sl_without_open_cells, sl_rename_tribe_v1, sl_parse_vector}');

-- A name that several functions share is ambiguous, so these go by their oids.
select sl_secure('{}', array(
  select oid::text from pg_proc
  where pronamespace = 'public'::regnamespace and proname in ('sl_upsert_item', 'sl_match_items')));

select sl_keep_float_digits();
