-- Outcomes are counted by period, and one whose item is locked is queued. No stored row changes.

set search_path = public, extensions;

-- The outcomes that arrived while their item was locked. Each is in the log, as superseded, and is
-- counted by the next call that writes or reads the item's summary, a select excepted.
create table sl_queued_outcomes (
  item_id text not null,
  outcome_id text not null references semantic_outcomes on delete cascade,
  rule jsonb not null,
  primary key (outcome_id)
) with (autovacuum_vacuum_scale_factor = 0, autovacuum_vacuum_threshold = 1000);
create index sl_queued_outcomes_by_item on sl_queued_outcomes (item_id);

-- A JSON array of strings as text[]. Null gives the empty array. Here and in the other functions of
-- the hot paths, plpgsql is chosen because it keeps its plans.
create or replace function sl_texts(p_array jsonb) returns text[]
language plpgsql immutable set search_path = public, pg_temp as $$
begin
  if coalesce(p_array in ('null', '[]'), true) then
    return '{}';
  end if;
  return array(select jsonb_array_elements_text(p_array));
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
create or replace function sl_get_candidates_v1(p jsonb) returns jsonb
language plpgsql set search_path = public, pg_temp as $$
begin
  perform sl_count_queued(sl_texts(p->'ids'));
  return sl_read_candidates(p);
end $$;

-- The outcomes with these ids, whatever their status. One that is queued is as good as counted.
create or replace function sl_get_outcomes_v1(p jsonb) returns jsonb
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

-- The ingest snapshot: all that an ingest reads before it scores a batch. That is the outcomes
-- already stored, the picks, posts and items named, and the reading that counts for each post.
create or replace function sl_read_background_v1(p jsonb) returns jsonb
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

-- Log outcomes and update the summaries, in one transaction. It is idempotent by outcome id. An id
-- that is stored already, and a reading of a post that carries another item, are left out of the
-- reply's `statuses`. A lone outcome whose item is locked is queued, and does not wait.
create or replace function sl_record_outcomes_v1(p jsonb) returns jsonb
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

-- Stop counting an outcome; whatever it had superseded counts again. The row stays, so that a
-- redelivery cannot bring it back.
create or replace function sl_retract_outcome_v1(p jsonb) returns jsonb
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
create or replace function sl_amend_outcomes_v1(p jsonb) returns jsonb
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

select sl_secure(
  '{sl_queued_outcomes}',
  '{sl_count_first_outcomes, sl_dequeue, sl_count_outcomes, sl_count_queued, sl_read_candidates,
    sl_batch_events_v1}');

-- Calls that are under way still need the earlier sl_recount, which a later migration drops. The
-- name is ambiguous until then, so these go by their oids.
select sl_secure('{}', array(
  select oid::text from pg_proc
  where pronamespace = 'public'::regnamespace and proname = 'sl_recount'));
