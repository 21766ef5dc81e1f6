-- Grain: one row a theme in wanted (theme_id, last_day), with its days and their posts as lists.
select
    d.theme_id,
    list(d.day order by d.day) as days,
    list(d.n_posts order by d.day) as posts
from theme_days as d
inner join wanted as w on d.theme_id = w.theme_id and d.day <= w.last_day
group by d.theme_id
