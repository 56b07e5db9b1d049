-- Named keys, with roles, tribes and rate limits.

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
