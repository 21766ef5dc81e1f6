-- Grain: one row an incoming post that repeats an earlier one, with what it says anew.
-- Inputs: pairs, incoming, earlier and earlier_versions.
with compared as (
    select
        p.new_place,
        p.is_edit,
        n.topic,
        o.id as post_id,
        o.created_at as post_time,
        o.is_erased,
        n.text_hash,
        n.score,
        -- Sentiment from a text, or from another kind of column, says nothing of the stored one.
        coalesce(n.scorer = o.scorer, false) as same_scorer,
        n.t - o.t as shift,
        greatest(time_unit(n.created_at), time_unit(o.created_at)) as unit,
        shift < 0 and not ($rough_times or is_rounding_or_zone(shift, unit)) as is_older,
        coalesce(n.is_cut_off and n.text_length < o.text_length, false) as is_cut_off,
        same_scorer and o.score is null and n.score is not null as brings_score,
        (n.fields & ~o.fields != 0 and not o.is_erased)
        or (o.author is null and n.author is not null)
        or (is_source_id(n.id) and not is_source_id(o.id))
        or (
            shift != 0 and is_rounding(shift, unit)
            and time_unit(n.created_at) < time_unit(o.created_at)
        ) as brings_more,
        hash(n.id, n.t, n.author, n.score) = hash(o.id, o.t, o.author, o.score)
        and (o.is_erased or hash(n.text_hash, n.details) = hash(o.text_hash, o.details))
            as is_unchanged,
        -- A post of no import gains no details, so that better readers change no old result.
        o.import_id is null as is_settled
    from pairs as p
    inner join incoming as n on p.new_place = n.place
    inner join earlier as o on p.old_place = o.place
    where p.is_sure
),

-- An old export that is loaded late must not take an edit back.
superseded as (
    select distinct c.new_place
    from earlier_versions as v
    inner join compared as c
        on v.topic = c.topic and v.post_id = c.post_id and v.post_time = c.post_time
    semi join earlier_versions as edit
        on
            v.topic = edit.topic and v.post_id = edit.post_id and v.post_time = edit.post_time
            and edit.replaces and edit.import_id::bigint > coalesce(v.import_id::bigint, 0)
    where
        c.is_edit
        and coalesce(hash(v.text) = c.text_hash, true)
        and not scores_differ(v.sentiment, c.score)
        and (v.text is not null and c.text_hash is not null or v.sentiment = c.score)
)

select
    c.new_place,
    c.topic,
    c.post_id,
    c.post_time,
    c.shift,
    c.is_erased,
    c.same_scorer,
    c.brings_score,
    c.is_unchanged,
    -- A platform always gives a post as it is now.
    ($replace and not c.is_unchanged)
    or (c.is_edit and $from_platform)
    or (c.is_edit and not c.is_older and not c.is_cut_off and s.new_place is null) as replaces,
    replaces or c.brings_score or (c.brings_more and not c.is_settled) as changes_post
from compared as c
left join superseded as s on c.new_place = s.new_place
