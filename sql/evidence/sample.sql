-- Grain: one row an event and sampled post.
-- Inputs: span_posts, span_post_themes, and wanted (event_id, topic, day, during, rate).
-- A post is drawn by its MD5, which needs no sort and is the same in every version of DuckDB.
with themed as (
    select
        m.topic,
        m.post_id,
        m.created_at,
        list({ 'theme_id': m.theme_id, 'title': t.title, 'fit': m.fit }) as themes
    from span_post_themes as m
    semi join wanted on m.topic = wanted.topic and m.day = wanted.day
    inner join themes as t on m.theme_id = t.theme_id
    where not t.muted and t.title is not null
    group by all
)

select
    w.event_id,
    w.during,
    p.day,
    p.id,
    p.author,
    p.sentiment,
    p.intensity,
    p.url,
    p.reach,
    p.language,
    themed.themes,
    map_entries(p.attributes) as attributes,
    nullif(trim(left(p.text, $text_length)), '') as text
from span_posts as p
inner join wanted as w on p.topic = w.topic and p.day = w.day
left join themed
    on p.topic = themed.topic and p.id = themed.post_id and p.created_at = themed.created_at
where
    w.rate >= 1
    or md5(p.id || epoch_us(p.created_at)) < printf('%08x', (w.rate * 4294967295)::bigint)
order by w.event_id asc, w.during desc, p.created_at asc, p.id asc
