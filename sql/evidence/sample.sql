-- Grain: one row an event and sampled post.
-- Inputs: period_posts, and wanted (event_id, topic, day, during, rate).
-- A post is drawn by its MD5, which needs no sort and is the same in every version of DuckDB.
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
    map_entries(p.attributes) as attributes,
    nullif(trim(left(p.text, $text_length)), '') as text
from period_posts as p
inner join wanted as w on p.topic = w.topic and p.day = w.day
where
    w.rate >= 1
    or md5(p.id || epoch_us(p.created_at)) < printf('%08x', (w.rate * 4294967295)::bigint)
order by w.event_id asc, w.during desc, p.created_at asc, p.id asc
