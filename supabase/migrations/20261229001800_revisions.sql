-- What tells `learn` and `rank` that a model is out of date.

-- By tribe: how many items there are, and how many changes they have had.
create or replace function sl_count_revisions_v1(p jsonb) returns jsonb
language sql stable set search_path = public, pg_temp as $$
  select coalesce(jsonb_object_agg(tribe, counts), '{}')
  from (select tribe, jsonb_build_array(count(*), sum(revision)) as counts
        from semantic_item_scores group by tribe) tribes
$$;

select sl_secure('{}', '{sl_count_revisions_v1}');

select sl_keep_float_digits();
