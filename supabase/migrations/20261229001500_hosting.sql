-- What a hosted project needs: a history apart from the Supabase CLI's, exact floats, and the
-- TypeScript library's outcomes in the daily counts.

set search_path = public, extensions;

-- The TypeScript schema's triggers would date an item anew whenever `learn` touched it. A trigger
-- that does anything more is the user's, and stays.
do $$
declare
  v_statement text;
begin
  for v_statement in
    select format('drop trigger %I on %s', t.tgname, t.tgrelid::regclass)
    from pg_trigger t join pg_proc f on f.oid = t.tgfoid
    where t.tgrelid in ('semantic_items'::regclass, 'semantic_item_scores'::regclass)
      and (f.proname = 'moddatetime'
           or f.prosrc ~* '^\s*begin\s+new\.updated_at\s*:?=[^;]+;\s*return\s+new;\s*end;?\s*$')
  loop
    execute v_statement;
  end loop;
end $$;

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

-- The migrations that `migrate` or the Supabase CLI has applied, oldest first. It runs as its
-- owner, because their histories lie outside the schemas that the API exposes.
create or replace function sl_list_schema_versions_v1(p jsonb) returns jsonb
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

-- Log an outcome, once for each id. It leaves the summary alone, since that library's next call is
-- sl_apply_outcome. `learn` derives the evidence of such rows later.
create or replace function sl_record_outcome(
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

select sl_secure('{}', '{sl_keep_float_digits}');
select sl_keep_float_digits();
