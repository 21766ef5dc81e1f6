-- Grain: one row a post with text that is read, in order of time.
-- Inputs: span_posts (of one topic), span_vectors, span_themes, themes, and quarters.
-- An hour's first $whole posts are all read, and its nth after those with a chance of $whole / n.
-- So a busy hour costs only the logarithm of its posts, and no later post changes the draw.
with placed as (
    select
        p.id,
        p.created_at,
        p.day,
        q.hour,
        p.text,
        p.language,
        p.author,
        p.sentiment,
        -- A post with only a date shares its hour with the whole day's.
        if(q.opens_day and epoch_us(p.created_at) % 900000000 = 0, 24, 1) as hours,
        md5_number_lower(p.id) / pow(2, 64) as draw
    from span_posts as p
    inner join quarters as q on floor(epoch(p.created_at) / 900)::bigint = q.quarter
    where p.text is not null and p.excluded_by is null
),

drawn as (
    select
        *,
        row_number() over (partition by day, hour order by created_at, md5(id)) / hours as place
    from placed
    qualify draw * place < $whole
),

themed as (
    select
        m.post_id,
        m.created_at,
        bool_or(t.muted) and not bool_or(t.followed and not t.muted) as muted,
        list(m.theme_id order by m.theme_id) filter (where t.followed) as theme_ids
    from span_themes as m
    inner join themes as t on m.theme_id = t.theme_id
    group by m.post_id, m.created_at
)

select
    d.id,
    d.day,
    d.hour,
    d.language,
    d.author,
    d.sentiment,
    v.vector,
    v.vector is not null as is_embedded,
    floor(epoch(d.created_at))::bigint as seconds,
    left(d.text, $length) as text,
    coalesce(m.theme_ids, []) as theme_ids,
    coalesce(m.muted, false) as muted,
    greatest(d.place / $whole, 1) as weight,
    d.draw * d.place < $anchors as is_anchor
from drawn as d
left join span_vectors as v on d.day = v.day and md5(d.text) = v.text_digest
left join themed as m on d.id = m.post_id and d.created_at = m.created_at
order by d.created_at, d.draw
