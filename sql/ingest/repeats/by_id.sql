-- Grain: one row an incoming post that is an earlier post under the same id.
-- Inputs: incoming and earlier.
-- A long id, or a platform's, names one post. A short one may be a row's number, so all the
-- pairs with one earlier import decide together whether the two number their posts alike.
with candidates as (
    select
        n.place as new_place,
        o.place as old_place,
        coalesce(o.import_id, o.source) as delivery,
        o.is_own,
        n.t,
        author_key(n.author) as writer,
        n.t - o.t as shift,
        is_unique_id(n.id) as is_unique,
        $from_platform and n.source = o.source as is_of_platform,
        hash(n.t, n.text_hash, n.score) as kind,
        greatest(time_unit(n.created_at), time_unit(o.created_at)) as unit,
        is_rounding(shift, unit) as same_time,
        is_rounding_or_zone(shift, unit) or $rough_times as is_aligned,
        author_key(n.author) = author_key(o.author) as same_author,
        n.text_hash = o.text_hash as same_text,
        same_text is false or scores_differ(n.score, o.score) as differs,
        n.attributes_hash != o.attributes_hash as other_attributes,
        not is_source_id(n.id) as is_content_id
    from incoming as n
    inner join earlier as o on n.topic = o.topic and n.id = base_id(o.id)
    -- An id that is made from content is all that is left of an erased text.
    where is_source_id(n.id) or (o.is_erased and n.t = o.t)
    qualify row_number() over (partition by new_place, delivery order by abs(shift), differs) = 1
),

deliveries as (
    select
        delivery,
        avg((is_aligned and not differs and other_attributes is not true)::int) >= 0.97
        and (count(distinct kind) >= 10 or $rough_times)
        or (
            not $keep_repeats and avg(same_time::int) >= 0.9 and (
                $replace
                or (not $counts_rows and (count(*) < 10 or count(distinct t) >= 3))
                or avg(((unit <= 1e6 or same_text) is true)::int) >= 0.5
                or count(distinct writer) filter (same_author) >= 0.5 * count(*)
                or (count(*) < 10 and max(unit) < 86400e6)
            )
        )
        or (
            not ($keep_repeats or $counts_rows)
            and count(distinct writer) filter (same_author) >= 0.9 * count(*)
        ) as shares_ids,
        -- One file that is read in another way has not been edited.
        bool_and(is_own) and avg(differs::int) > 0.1 and count(*) >= 10 as is_read_anew
    from candidates
    group by delivery
),

best as (
    select
        c.new_place,
        c.old_place,
        c.shift,
        c.differs and not d.is_read_anew as is_edit
    from candidates as c
    inner join deliveries as d on c.delivery = d.delivery
    where
        c.is_of_platform
        or (c.is_unique and c.same_time)
        or (c.is_own and c.is_aligned and (not c.differs or c.unit < 86400e6 or d.is_read_anew))
        or (
            (c.is_unique or c.is_content_id or d.shares_ids)
            and not (c.differs and c.same_author is false)
        )
    qualify row_number() over (partition by c.new_place order by abs(c.shift), c.differs) = 1
)

select
    new_place,
    old_place,
    is_edit,
    true as is_sure
from best
qualify row_number() over (partition by old_place order by abs(shift), new_place) = 1
