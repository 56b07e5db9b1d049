-- Keys for different tribes each keep a route of their own for a subject.

set search_path = public, extensions;

alter table sl_conversations add column earlier jsonb;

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
create or replace function sl_get_routing_v2(p jsonb) returns jsonb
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

select sl_secure('{}', '{sl_held_routes, sl_hold_route_v2, sl_get_routing_v2}');

select sl_keep_float_digits();
