-- Grain: one row a breakout with a theme: that which broke out, or has a third of its posts.
-- Inputs: breakouts (topic, key, term, post_ids), span_themes and themes.
with members as (
    select
        topic,
        key,
        term,
        len(post_ids) as n_posts,
        unnest(post_ids) as post_id
    from breakouts
),

shares as (
    select
        b.topic,
        b.key,
        t.theme_id,
        t.followed,
        -- A title that a person gave is the one that they will know.
        if(t.followed or t.renamed, t.title, null) as title,
        coalesce(b.term = $prefix || t.theme_id, false) as broke_out,
        count(*) / min(b.n_posts) as share
    from members as b
    inner join span_themes as m on b.topic = m.topic and b.post_id = m.post_id
    inner join themes as t on m.theme_id = t.theme_id
    group by all
)

select distinct on (topic, key)
    topic,
    key,
    theme_id,
    if(share > 2 / 3, title, null) as title
from shares
where share >= 1 / 3
order by topic asc, key asc, broke_out desc, followed desc, share desc, theme_id asc
