-- Routing learns from corrections, stores its fitted scorer, and knows who wrote what it keeps.
-- A misrouted pick is made void, so that its results do not count for its item.

set search_path = public, extensions;

alter table sl_route_set add column revision bigint not null default 0;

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
  '{sl_get_route_vectors_v1, sl_put_route_scorer_v1, sl_get_route_scorer_v1,
    sl_prune_route_scorers_v1, sl_note_subject, sl_put_route_corrections_v1,
    sl_forget_route_messages_v1, sl_add_unmatched_v2, sl_expire_routing_v2, sl_get_pick_message_v1,
    sl_void_pick_v1, sl_is_void_pick_v1, sl_apply_void}');
