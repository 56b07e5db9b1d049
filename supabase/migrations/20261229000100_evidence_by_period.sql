-- Evidence by period, and open picks as exposures. No stored row changes here: the earlier
-- evidence serves until `learn` has restated it from the log.

set search_path = public, extensions;

alter table semantic_item_scores
  add column merged_at bigint not null default 0,
  add column revision bigint not null default 1;

-- Give every item a summary row, however it was inserted, and keep the copied columns in step.
create or replace function sl_mirror_item() returns trigger
language plpgsql set search_path = public, pg_temp as $$
begin
  insert into semantic_item_scores as s (item_id, tribe, kind, archived_at, updated_at)
  values (new.id, new.tribe, new.kind, new.archived_at, new.updated_at)
  on conflict (item_id) do update
    set tribe = excluded.tribe, kind = excluded.kind, archived_at = excluded.archived_at,
        revision = s.revision + 1;
  return null;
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

-- Make the shared surveys anew, each as the sum of its tribes' statistics for each wording feature.
-- A tribe belongs to the first of `patterns` that it matches, or else to the loop's own survey.
create or replace function sl_total_surveys_v1(p jsonb) returns jsonb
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
  '{sl_open_picks}',
  '{sl_period, sl_merged_key, sl_count_open_picks, sl_open_cells, sl_add_evidence, sl_merge_periods,
    sl_change_evidence, sl_lower_bound, sl_mark_outcomes_stale_v1, sl_list_readings_v1,
    sl_list_stale_surveys_v2}');
