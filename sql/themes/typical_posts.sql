-- Grain: one row a theme of $topic and one of its $most typical posts, the most typical first.
-- A very short post, or the one quoted, adds nothing to the title. A very long one is unwieldy.
with nearest as (
    select *
    from span_post_themes
    where topic = $topic
    qualify row_number() over (partition by theme_id order by fit desc, md5(post_id) asc) <= 50
)

select
    t.theme_id,
    t.post_id,
    p.created_at,
    p.text,
    p.sentiment,
    p.url,
    row_number() over (
        partition by t.theme_id
        order by
            contains(lower(p.text), lower(themes.title)) asc,
            t.fit * least(length(p.text) / 50, 1, sqrt(200 / length(p.text))) desc,
            p.id asc
    ) as place
from nearest as t
inner join span_posts as p on t.topic = p.topic and t.post_id = p.id and t.created_at = p.created_at
inner join themes on t.theme_id = themes.theme_id
where p.text is not null
qualify place <= $most
order by t.theme_id, place
