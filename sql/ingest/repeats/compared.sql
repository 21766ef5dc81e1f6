-- Grain: one row an incoming post that repeats a held one, with what it says anew.
-- Input: paired (the columns of both; the held post's begin with old_).
with compared as (
    select
        *,
        old_import_id is null as is_of_format_1,
        old_said is null and old_day < $text_erased_before as is_erased,
        t != old_t and is_rounding(
            t - old_t, greatest(time_unit(created_at), time_unit(old_created_at))
        ) as is_rounded,
        -- Sentiment from a text, or from another kind of column, says nothing of the held one.
        coalesce(scorer = old_scorer, false) as same_scorer
    from paired
)

select
    place as new_place,
    old_place,
    $rule::varchar as rule,
    topic,
    old_id as post_id,
    old_created_at as post_time,
    is_of_format_1,
    is_erased,
    same_scorer,
    coalesce(old_import_id, 'file ' || old_source) as delivery,
    coalesce(file_digest != old_file_digest, false) as is_of_other_file,
    t != old_t and not is_rounded as has_moved,
    coalesce(said != old_said, false)
    or coalesce(same_scorer and abs(sentiment - old_sentiment) > 1e-6, false) as differs,
    -- A date and a row's number do not make two posts one.
    coalesce(
        (said != old_said or author != old_author)
        and time_unit(created_at) = 86400e6 and is_own_id(id) and not is_unique_id(id)
        and not is_of_format_1,
        false
    ) as may_collide,
    may_collide and coalesce(said != old_said and author != old_author, false) as collides,
    same_scorer and old_sentiment is null and sentiment is not null as brings_score,
    -- What the first release stored stays as it is, so that better readers change no result.
    not is_of_format_1 and (
        (old_said is null and said is not null and not is_erased)
        or (old_author is null and author is not null)
        or (detail_bits & ~old_detail_bits != 0 and not is_erased)
        or (is_own_id(id) and not is_own_id(old_id))
        or (is_rounded and time_unit(created_at) < time_unit(old_created_at))
    ) as brings_more,
    id = old_id and t = old_t
    and (is_erased or (said is not distinct from old_said and details = old_details))
    and (author is not distinct from old_author)
    and (scorer is null or sentiment is not distinct from old_sentiment) as is_unchanged
from compared
