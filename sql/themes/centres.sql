-- Grain: one row a theme of $topic that takes posts, oldest first.
select
    theme_id,
    founded_at,
    total,
    n_posts
from theme_centres
where topic = $topic and total is not null
order by founded_at, theme_id
