-- Grain: one row a theme without a title, in the topics of wanted (topic), unless it is dissolved.
select
    c.topic,
    c.theme_id
from theme_centres as c
semi join wanted on c.topic = wanted.topic
anti join theme_titles on c.theme_id = theme_titles.theme_id
where c.founded_at is not null and c.n_posts >= 3
