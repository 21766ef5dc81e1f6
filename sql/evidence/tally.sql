-- Grain: one row a topic, day and mood. The mood is 0 to 4, or NULL without sentiment.
-- Inputs: span_posts, and wanted (topic, day).
-- Sums of whole millionths are the same in any order of files and threads.
select
    p.topic,
    p.day,
    (p.sentiment > -0.6)::tinyint + (p.sentiment > -0.2)::tinyint
    + (p.sentiment >= 0.2)::tinyint + (p.sentiment >= 0.6)::tinyint as mood,
    count(*) as n,
    count(p.sentiment) as n_scored,
    count(p.reach) as n_reach,
    count(*) filter (where coalesce(p.text, p.author) is not null or p.attributes is not null)
        as n_telling,
    sum((p.sentiment * 1e6)::integer)::bigint as sentiment,
    sum((p.intensity * 1e6)::integer)::bigint as intensity
from span_posts as p
inner join wanted as w on p.topic = w.topic and p.day = w.day
group by all
