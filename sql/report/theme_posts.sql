-- Grain: one row a theme in wanted (theme_id, last_day) and one of its $most latest posts.
with latest as (
    select t.*
    from span_post_themes as t
    inner join wanted as w on t.theme_id = w.theme_id and t.day <= w.last_day
    qualify
        row_number() over (partition by t.theme_id order by t.created_at desc, t.post_id asc)
        <= $most
)

select
    t.theme_id,
    t.fit,
    p.topic,
    p.day,
    p.text,
    p.sentiment,
    p.url,
    p.attributes
from latest as t
inner join span_posts as p on t.topic = p.topic and t.post_id = p.id and t.created_at = p.created_at
order by t.created_at desc, t.post_id asc
