-- Grain: one row an incoming post that is, or may be, a held post under another id or none.
-- Inputs: new_posts and old_posts (unmatched.sql).
-- Posts of one topic, content and time, rounded to $unit, are paired one to one, so that 500 equal
-- posts stay 500. $content is text, score, or time for none.
with both_sides as (
    select
        * replace (t - $shift::bigint as t),
        true as is_new
    from new_posts
    union all
    select
        *,
        false as is_new
    from old_posts
    where list_contains($deliveries, timed_by)
),

keyed as (
    select
        *,
        if($unit = 86400e6, epoch(day)::bigint // 86400, (t + $half::bigint) // $unit) as slot,
        hash(
            case $content when 'text' then gist when 'score' then hash(score_key(sentiment)) end,
            if($by_author, who, null)
        ) as content
    from both_sides
    where
        case $content
            when 'text' then gist is not null
            when 'score' then sentiment is not null
            else true
        end
),

-- The time that both sides cover.
spans as (
    select
        topic,
        greatest(min(slot) filter (is_new), min(slot) filter (not is_new)) as first_slot,
        least(max(slot) filter (is_new), max(slot) filter (not is_new)) as last_slot,
        max(slot) filter (not is_new) - min(slot) filter (not is_new) + 1 as n_slots
    from keyed
    group by topic
    having bool_or(is_new) and not bool_and(is_new)
),

-- How many held posts of some content a slot has by chance.
chances as (
    select
        k.topic,
        k.content,
        (count(*) - 1) / any_value(s.n_slots) as chance
    from keyed as k
    inner join spans as s on k.topic = s.topic
    where not k.is_new
    group by k.topic, k.content
),

ranked as (
    select
        k.*,
        row_number() over (
            partition by k.is_new, k.topic, k.slot, k.content order by k.t, k.place
        ) as nth
    from keyed as k
    inner join spans as s on k.topic = s.topic and k.slot between s.first_slot and s.last_slot
),

pairs as (
    select
        n.place as new_place,
        o.place as old_place,
        n.topic,
        n.t,
        n.content,
        c.chance < 0.02 as is_telling,
        not n.has_id or not o.has_id as lacks_id,
        n.who = o.who as same_author,
        abs(n.t - o.t) < 1e6 and $unit < 60e6 as same_second,
        o.is_of_format_1 and not o.has_id and o.source = n.source as is_read_anew,
        n.distinctive and ($content = 'text' or ($content = 'score' and n.gist is null))
            as distinctive,
        coalesce(n.who != o.who, false)
        or coalesce(n.gist != o.gist, abs(n.sentiment - o.sentiment) > 0.006, false) as clashes,
        n.t - lag(n.t) over (partition by n.topic order by n.t) as pause
    from ranked as n
    inner join ranked as o
        on n.topic = o.topic and n.slot = o.slot and n.content = o.content and n.nth = o.nth
    inner join chances as c on n.topic = c.topic and n.content = c.content
    where n.is_new and not o.is_new
),

sizes as (
    select
        topic,
        least(count(*) filter (is_new), count(*) filter (not is_new)) as n_possible
    from ranked
    group by topic
),

evidence as (
    select
        p.topic,
        count(*) as n,
        count(*) / any_value(s.n_possible) as paired,
        avg(p.is_telling::int) as telling,
        count(distinct p.content) filter (p.distinctive) as n_proofs,
        max(p.t) - min(p.t) as span,
        -- Posts that are made on a schedule share their times without being the same.
        count(distinct p.pause) >= least(count(*) / 2, 50) as is_irregular
    from pairs as p
    inner join sizes as s on p.topic = s.topic
    group by p.topic
),

-- Whether the two sides are one stream, so that every pair counts.
streams as (
    select
        *,
        (
            paired >= 0.5 and telling >= 0.5 and n_proofs >= greatest(3, least(n / 2, 1000))
            and (is_irregular or span >= abs($shift))
        )
        or (paired >= 0.8 and telling >= 0.5 and n >= 10 and is_irregular) as is_same
    from evidence
),

verdicts as (
    select
        p.new_place,
        p.old_place,
        s.is_same or coalesce($shift = 0 and (
            (p.lacks_id and not p.clashes and (s.paired >= 0.5 or p.is_telling))
            or (p.lacks_id and p.same_author and p.same_second)
            or (p.lacks_id and $replace and s.paired >= 0.8 and p.same_author is not false)
            or (p.distinctive and p.same_author and s.paired >= 0.5)
            or (p.is_read_anew and s.paired >= 0.9)
        ), false) as is_repeat,
        $shift = 0 and (
            (p.lacks_id and not p.clashes)
            or (s.paired >= 0.9 and s.telling >= 0.5 and (s.n >= 3 or p.distinctive))
        ) as is_likely
    from pairs as p
    inner join streams as s on p.topic = s.topic
)

select
    new_place,
    old_place,
    is_repeat
from verdicts
where is_repeat or is_likely
