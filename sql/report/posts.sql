-- Grain: one row a post of $topic in the span that meets each condition which is not NULL.
-- $keys are the attributes that may hold a version, best first.
select
    p.id,
    p.topic,
    p.created_at,
    p.day,
    p.text,
    p.sentiment,
    p.url,
    p.attributes
from span_posts as p
where
    p.topic = $topic
    and ($below::double is null or p.sentiment < $below)
    and ($ids::varchar[] is null or p.id in (select unnest($ids::varchar[])))
    and (
        $version::varchar is null
        or list_any_value([p.attributes[name] for name in $keys::varchar[]])  -- noqa: RF03
        = $version
    )
    and (
        $theme::varchar is null
        or (p.id, p.created_at) in (
            select (t.post_id, t.created_at) from span_post_themes as t
            where t.theme_id = $theme
        )
    )
