-- Grain: one row an incoming post with the time and content of an earlier post: its twin.
-- Input: unpaired. $against is all (earlier posts together), each (import) or own (this file's).
-- A twin is surely a repeat if the two sides agree on the whole stretch of time that both cover,
-- or if its text is one of a kind. Twins are paired one to one, so 500 equal posts stay 500.
with sides as not materialized (
    select
        * replace (
            t - if(is_new, $shift::bigint, 0) as t,
            if($against = 'each', delivery, '') || is_erased as delivery
        )
    from unpaired
    where is_new or is_own or $against != 'own'
),

shapes as (
    select
        topic,
        is_new,
        delivery,
        greatest(time_precision(t, unit), 1000000) as unit,
        count(text_hash) > 0 as has_text,
        count(score) > 0 as has_score,
        count(author_hash) > count(*) / 2 as has_author,
        min((t, day)) as first_post,
        max((t, day)) as last_post
    from sides
    group by topic, is_new, delivery
),

-- What both sides have, at the coarser precision.
stretches as (
    select
        o.topic,
        o.delivery,
        greatest(n.unit, o.unit) as step,
        if($rounded, step // 2, 0) as half,
        n.has_text and o.has_text as by_text,
        n.has_score and o.has_score as by_score,
        n.has_author and o.has_author and $by_author as by_author,
        greatest(n.first_post, o.first_post) as first_shared,
        least(n.last_post, o.last_post) as last_shared,
        time_slot(first_shared[1] + half, first_shared[2], step) as first_slot,
        time_slot(last_shared[1] + half, last_shared[2], step) as last_slot
    from shapes as n
    inner join shapes as o on n.topic = o.topic and n.is_new and not o.is_new
    where step < 86400e6 or $shift = 0
),

keyed as (
    select
        p.place,
        p.is_new,
        p.topic,
        p.t,
        p.score,
        p.text_hash,
        p.attributes_hash,
        s.delivery,
        s.by_author,
        time_slot(p.t + s.half, p.day, s.step) as slot,
        slot in (s.first_slot, s.last_slot) as is_at_edge,
        s.last_slot - s.first_slot + 1 as n_slots,
        $counts_rows or not p.has_id as lacks_id,
        s.by_text and (p.text_length >= 20 or s.by_author or s.step = 1e6) as is_telling,
        hash(
            if(s.by_text, p.text_key, null),
            if(s.by_score and not (s.by_text and p.text_key is not null), score_key(p.score), null),
            if(s.by_author, p.author_hash, null)
        ) as content
    from sides as p
    inner join stretches as s on p.topic = s.topic and (p.is_new or p.delivery = s.delivery)
    where slot between s.first_slot and s.last_slot
),

ranked as (
    select
        *,
        count(*) over (partition by topic, delivery, content) as n_alike,
        row_number() over (
            partition by topic, delivery, is_new, slot, content
            order by score, attributes_hash, t, place
        ) as nth
    from keyed
),

twins as (
    select
        n.place as new_place,
        o.place as old_place,
        n.topic,
        n.delivery,
        n.by_author,
        n.lacks_id or o.lacks_id as lacks_id,
        scores_differ(n.score, o.score) as other_score,
        coalesce(n.attributes_hash != o.attributes_hash, false) as other_attributes,
        n.is_telling and n.n_alike = 2 and n.text_hash = o.text_hash as is_one_of_a_kind,
        hash(n.content, n.t - lag(n.t) over (partition by n.topic, n.delivery order by n.t))
            as kind
    from ranked as n
    inner join ranked as o
        on
            n.topic = o.topic and n.delivery = o.delivery
            and n.slot = o.slot and n.content = o.content and n.nth = o.nth
    where n.is_new and not o.is_new
),

-- An export may begin or end in the middle of a slot, so a difference there says nothing.
cells as (
    select
        topic,
        delivery,
        n_slots,
        count(*) filter (is_new) as a,
        count(*) filter (not is_new) as b
    from keyed
    group by topic, delivery, n_slots, slot, is_at_edge, content
    qualify not (is_at_edge and bool_or(a != b) over (partition by topic, delivery, slot))
),

agreement as (
    select
        topic,
        delivery,
        -- Pearson's chi-square a cell: 1 or more for two streams, at any rate, and 0 for one.
        avg((a - b) * (a - b) / (a + b)) as discord,
        -- Or one side is a part of the other, at times so exact that few agree by chance.
        sum(least(a, b)) >= 0.95 * least(sum(a), sum(b)) and max(n_slots) >= 100 * count(*)
            as is_subset,
        -- Minus the log of the chance that two Poisson streams have counts so close.
        sum(ln(2 * pi() * (a + b)) / 2 - ln(1 + 2 * abs(a - b))) filter (a * b > 0)
        + count(*) filter (a * b > 0) * greatest(ln(max(n_slots) / count(*)), 0) as surprise
    from cells
    group by topic, delivery
),

verdicts as (
    select
        t.topic,
        t.delivery,
        bool_or(a.discord <= 0.1 or a.is_subset) as agrees,
        -- Posts that are made on a schedule, from a few texts, agree without being the same.
        count(distinct t.kind) >= least(greatest(count(*) / 2, 10), 50) as is_varied,
        max(a.surprise) >= ln(3000) and avg((t.other_score or t.other_attributes)::int) < 0.5
            as is_unlikely_by_chance,
        min(a.discord) <= 0.5 and count(*) >= 3 as is_likely
    from twins as t
    inner join agreement as a on t.topic = a.topic and t.delivery = a.delivery
    group by t.topic, t.delivery
),

judged as (
    select
        t.new_place,
        t.old_place,
        t.other_score as is_edit,
        v.is_likely,
        (not t.other_score or t.by_author or $replace) and (
            $against = 'own'
            or (v.agrees and v.is_varied)
            or (
                t.lacks_id and $shift = 0 and $by_author and (
                    (v.agrees and v.is_unlikely_by_chance)
                    or (t.is_one_of_a_kind and (t.by_author or not t.other_attributes))
                )
            )
        ) is true as is_sure
    from twins as t
    left join verdicts as v on t.topic = v.topic and t.delivery = v.delivery
)

select
    new_place,
    old_place,
    is_edit,
    is_sure
from judged
where is_sure or is_likely
qualify row_number() over (partition by new_place order by is_sure desc, old_place asc) = 1
