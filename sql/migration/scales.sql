-- noqa: disable=AM04
-- The rows of topics, each with a note on its scale. Format 1 stored no scale.
with graded as (
    select distinct topic from posts
    where scorer = 'column:label' and abs(sentiment) = 0.5
),

scales as (
    select
        topic,
        scale is null or ends_with(scale, ' (first release)') as is_by_names,
        case
            when not starts_with(scorer, 'column:') then 'text'
            when scale is not null then replace(scale, ' (first release)', '')
            when scorer = 'column:score' then 'scores'
            when scorer = 'column:probabilities' then 'probabilities'
            when topic in (select graded.topic from graded) then 'graded labels'
            else 'labels'
        end as kind
    from topics
)

select
    topics.* replace (
        scales.kind || ' (' || if(scales.is_by_names, $by_names, $upgraded) || ')' as scale
    )
from topics
inner join scales on topics.topic = scales.topic
