-- Summaries that are rebuilt in pages, and that read back only as much of the log as they must.

set search_path = public, extensions;

-- Write a summary back, with its lower bound, and its average worked out under `p_rule`.
create or replace function sl_save_summary(s semantic_item_scores, p_rule jsonb) returns void
language plpgsql set search_path = public, pg_temp as $$
declare
  v_decay double precision := p_rule->'decay_factor';
  v_count double precision := s.attempts;
begin
  if p_rule->'decay_count' = 'true' and v_decay < 1 then
    v_count := (1 - power(v_decay, least(s.attempts, sl_reach(v_decay)))) / (1 - v_decay);
  end if;
  update semantic_item_scores set
    attempts = s.attempts, score_sum = s.score_sum,
    score_avg = case when s.attempts = 0 then 0 else least(1, s.score_sum / v_count) end,
    critic_avg = s.critic_avg, engagement_avg = s.engagement_avg, last_score = s.last_score,
    last_critic_score = s.last_critic_score, last_engagement_score = s.last_engagement_score,
    last_outcome_at = s.last_outcome_at, evidence = s.evidence,
    standing = case when s.attempts > 0 then sl_lower_bound(s.evidence) end,
    merged_at = s.merged_at, revision = s.revision,
    updated_at = (p_rule->>'now')::timestamptz
  where item_id = s.item_id;
end $$;

drop function sl_refold;

-- Read again from the log the parts of a summary that depend on order. Given outcomes that were
-- added, oldest first, to a decayed sum of `p_sum`, it reads back only as far as the first of them.
create function sl_refold(
  s semantic_item_scores, p_decay double precision,
  p_added semantic_outcomes[] default '{}', p_sum double precision default 0)
returns semantic_item_scores
language plpgsql stable
set search_path = public, pg_temp set enable_seqscan = off set enable_bitmapscan = off
set jit = off set plan_cache_mode = force_generic_plan as $$
declare
  v_reach bigint := sl_reach(p_decay);
  v_ids text[] := array(select id from unnest(p_added));
  v_since timestamptz := coalesce((p_added[1]).occurred_at, '-infinity');
  v_since_seq bigint := coalesce((p_added[1]).seq, 0);
  v_older double precision;  -- The part of `p_sum` that is of outcomes further back.
  v_added bigint;
begin
  select coalesce(sum(final_score * power(p_decay, age)), 0),
         p_sum - coalesce(sum(final_score * power(p_decay, age - added)) filter (where was_in), 0),
         coalesce(max(added), 0),
         max(occurred_at),
         max(final_score) filter (where age = 0),
         max(critic_score) filter (where age = 0),
         max(engagement_score) filter (where age = 0)
  into s.score_sum, v_older, v_added,
       s.last_outcome_at, s.last_score, s.last_critic_score, s.last_engagement_score
  from (select *, row_number() over newest_first - 1 as age,
               count(*) filter (where not was_in) over newest_first as added
        from (select occurred_at, seq, final_score, critic_score, engagement_score,
                     id <> all (v_ids) as was_in
              from semantic_outcomes
              where item_id = s.item_id and status = 'counted'
                and (occurred_at, seq) >= (v_since, v_since_seq)
              order by occurred_at desc, seq desc limit v_reach) newest
        window newest_first as (order by occurred_at desc, seq desc)) aged;
  if least(v_older, p_decay) > 1e-100 then
    s.score_sum := s.score_sum + v_older * power(p_decay, v_added);
  end if;
  return s;
end $$;

-- The part of a long log that a rebuild has summed so far. Changes to that part are applied here
-- as they are to the summary, so ingests go on between its pages.
create table sl_rebuilds (
  item_id text primary key references semantic_items on delete cascade,
  until timestamptz not null default '-infinity',  -- With `until_seq`, the last outcome summed.
  until_seq bigint not null default 0,
  attempts bigint not null default 0,
  critic_sum numeric not null default 0,
  engagement_sum numeric not null default 0,
  evidence jsonb not null default '{}'
);

-- Apply to a rebuild those of these changes that lie in the part that it has summed.
create function sl_change_rebuild(
  r sl_rebuilds, p_entering semantic_outcomes[], p_leaving semantic_outcomes[], p_now bigint)
returns void
language plpgsql set search_path = public, pg_temp as $$
begin
  p_entering := array(
    select o from unnest(p_entering) o where (occurred_at, seq) <= (r.until, r.until_seq));
  p_leaving := array(
    select o from unnest(p_leaving) o where (occurred_at, seq) <= (r.until, r.until_seq));
  update sl_rebuilds set
    (attempts, critic_sum, engagement_sum) = (
      select r.attempts + coalesce(sum(sign), 0),
             r.critic_sum + coalesce(sum(sign * (o).critic_score::numeric), 0),
             r.engagement_sum + coalesce(sum(sign * (o).engagement_score::numeric), 0)
      from (select 1, unnest(p_entering) union all select -1, unnest(p_leaving)) c(sign, o)),
    until = r.until, until_seq = r.until_seq,
    evidence = sl_change_evidence(
      sl_merge_periods(r.evidence, p_now), p_entering, p_leaving, p_now, r.until, r.until_seq)
  where item_id = r.item_id;
end $$;

-- Sum these items' logs afresh, up to `limit` more outcomes in all. An item whose log has been read
-- to its end gets the new summary. Returns the ids of the others, to be asked for again.
create or replace function sl_rebuild_summaries_v1(p jsonb) returns jsonb
language plpgsql
set search_path = public, pg_temp set statement_timeout = '55s' set enable_seqscan = off
set jit = off as $$
declare
  v_ids text[] := sl_texts(p->'ids');
  v_now bigint := sl_period((p->'rule'->>'now')::timestamptz);
  v_limit integer := p->>'limit';
  v_unfinished text[] := '{}';
  v_page semantic_outcomes[];
  s semantic_item_scores;
  r sl_rebuilds;
begin
  perform sl_lock_items(v_ids);
  for s in select * from semantic_item_scores where item_id = any (v_ids) loop
    if v_limit <= 0 then
      v_unfinished := v_unfinished || s.item_id;
      continue;
    end if;
    insert into sl_rebuilds (item_id) values (s.item_id) on conflict do nothing;
    select * into r from sl_rebuilds where item_id = s.item_id;
    v_page := array(
      select o from semantic_outcomes o
      where item_id = s.item_id and (occurred_at, seq) > (r.until, r.until_seq)
      order by occurred_at, seq limit v_limit);
    r.until := coalesce((v_page[cardinality(v_page)]).occurred_at, r.until);
    r.until_seq := coalesce((v_page[cardinality(v_page)]).seq, r.until_seq);
    s.merged_at := greatest(s.merged_at, v_now);
    perform sl_change_rebuild(
      r, array(select o from unnest(v_page) o where status = 'counted'), '{}', s.merged_at);

    v_limit := v_limit - cardinality(v_page);
    if v_limit <= 0 then
      v_unfinished := v_unfinished || s.item_id;
      continue;
    end if;
    delete from sl_rebuilds where item_id = s.item_id
    returning attempts, critic_sum / greatest(1, attempts), engagement_sum / greatest(1, attempts),
              evidence
    into s.attempts, s.critic_avg, s.engagement_avg, s.evidence;
    s.revision := s.revision + 1;
    perform sl_save_summary(sl_refold(s, (p->'rule'->'decay_factor')::float8), p->'rule');
  end loop;
  return jsonb_build_object('unfinished', v_unfinished);
end $$;

select sl_secure('{sl_rebuilds}', '{sl_refold, sl_change_rebuild}');
