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

select sl_secure(
  '{sl_pool_sizes, sl_tombstones, sl_renames}',
  '{sl_count_pools, sl_list_pool_sizes_v1, sl_list_items_v1, sl_get_item_pasts_v1,
    sl_read_item_activity_v1, sl_reword_variant_v1, sl_tombstone, sl_has_tombstone, sl_without_texts,
    sl_redact, sl_redact_playbooks, sl_redact_runs, sl_drop_models, sl_drop_models_again_v1,
    sl_tables_with, sl_end_of_picks, sl_assignment_key, sl_find_deleted_v1, sl_delete_items_v1,
    sl_screen_waiting_outcome, sl_screen_outcome, sl_screen_signal,
    sl_screen_snippets, sl_erase_signals, sl_erase_outcomes, sl_erase_subject_v1,
    sl_is_erased_pick_v1, sl_with_tribe,
    sl_begin_rename_v1, sl_move_signals}');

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
