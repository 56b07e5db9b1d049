-- Items with a life: for one use, valid between two dates, or rested after each use.

set search_path = public, extensions;

alter table semantic_item_scores
  add column has_life boolean not null default false,  -- Whether any of the next four is set.
  add column single_use boolean not null default false,
  add column starts_at timestamptz,
  add column ends_at timestamptz,
  add column rest_hours double precision not null default 0,
  add column used_at timestamptz;  -- Its latest pick, kept while it has a life. Posts are uses too.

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

-- With `alive_at`, the pool is the items that are within their life at that time.
create or replace function sl_pool_condition(p jsonb, p_id_column text) returns text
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
  '{sl_life_json, sl_first_of_pool, sl_has_lives, sl_free_at_expression, sl_lasting_condition,
    sl_alive_condition, sl_absent_items, sl_last_picked_at, sl_put_items_v2, sl_mark_single_use_v1,
    sl_record_uses_v1}');
