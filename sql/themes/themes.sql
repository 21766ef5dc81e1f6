-- Grain: one row a theme of the topics in wanted (topic) that has posts, or is followed.
-- Inputs: totals, and targets (theme_id, target). A theme whose own posts are all gone goes by
-- the title of one that was merged into it.
with absorbed as (
    select
        targets.target,
        min(theme_titles.title) as title,
        list_sort(list(targets.theme_id)) as merged
    from targets
    left join theme_titles on targets.theme_id = theme_titles.theme_id
    group by targets.target
)

select
    c.theme_id,
    c.topic,
    t.first_seen,
    t.last_seen,
    t.mean_sentiment,
    c.founded_at,
    coalesce(own.title, c.follows, found.title, m.title) as title,
    coalesce(t.n_posts, 0) as n_posts,
    coalesce(t.praise, false) as praise,
    coalesce(t.trend, 'steady') as trend,
    c.follows is not null as followed,
    own.title is not null as renamed,
    coalesce(own.muted, false) as muted,
    coalesce(m.merged, []) as merged
from theme_centres as c
semi join wanted on c.topic = wanted.topic
anti join targets on c.theme_id = targets.theme_id
left join totals as t on c.theme_id = t.theme_id
left join theme_titles as found on c.theme_id = found.theme_id
left join theme_corrections as own on c.theme_id = own.theme_id
left join absorbed as m on c.theme_id = m.target
where t.n_posts > 0 or c.follows is not null
order by c.topic, c.theme_id
