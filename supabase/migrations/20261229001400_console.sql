-- Activity and picks for a set of tribes, at a cost that a page can bear among many items.

set search_path = public, extensions;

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

select sl_secure('{}', '{sl_as_likes, sl_read_activity_v2, sl_list_logged_picks_v1}');
