-- One row a scorer, topic and language, of the posts that were scored from their text.
select
    scorer,
    topic,
    language,
    count(text) as texts,
    count(text) filter (where sentiment is null) as unread,
    count(*) filter (where text is null and sentiment is null) as without_text
from scored
where not starts_with(scorer, 'column:')
group by all
order by all
