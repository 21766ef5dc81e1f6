-- Grain: one row a theme with posts in the week from $since to $until, the largest first.
select
    t.topic,
    t.theme_id,
    t.title,
    t.founded_at::date >= $since as is_new,
    t.followed is true or t.praise is not true as is_complaint,
    sum(d.n_posts) filter (where d.day >= $since)::bigint as n_posts,
    coalesce(sum(d.n_posts) filter (where d.day < $since), 0)::bigint as n_posts_before,
    weighted_avg(if(d.day >= $since, d.mean_sentiment, null), d.n_scored) as mean_sentiment
from themes as t
inner join theme_days as d on t.theme_id = d.theme_id
where d.day between $since::date - 7 and $until and t.muted is not true and t.title is not null
group by all
having max(d.day) >= $since
order by n_posts desc, t.theme_id asc
