-- Grain: one row a post, put together from every version of it.
-- Inputs: versions (rows of repeats) and current_posts (what posts has now).
-- The latest edit leads, else the first version; the others fill in what it lacks.
with ranked as (
    select
        *,
        coalesce(import_id::bigint, 0) as arrival,
        if(replaces, -1, 1) * coalesce(import_id::bigint, 0) as precedence,
        time_unit(created_at) as unit
    from versions
),

led as (
    select
        *,
        arg_min(created_at, precedence) over post as leading_time,
        arg_min(unit, precedence) over post as leading_unit
    from ranked
    window post as (partition by topic, post_id, post_time)
),

folded as (
    select
        topic,
        post_id,
        post_time,
        arg_min(id, (not is_source_id(id), arrival)) as id,
        arg_min(created_at, (unit, precedence)) filter (
            is_rounding(epoch_us(created_at) - epoch_us(leading_time), leading_unit)
        ) as created_at,
        arg_min(text, precedence) as text,
        arg_min(author, precedence) as author,
        arg_min(sentiment, precedence) as sentiment,
        arg_min(intensity, precedence) as intensity,
        arg_min(url, precedence) as url,
        arg_min(reach, precedence) as reach,
        arg_min(language, precedence) as language,
        arg_min(attributes, precedence) as attributes,
        arg_min(file_digest, precedence) as file_digest,
        arg_min(source, arrival) as source,
        arg_min_null(import_id, arrival) as import_id
    from led
    group by topic, post_id, post_time
),

joined as (
    select
        f.*,
        c.scorer,
        c.scorer_version,
        c.excluded_by,
        c.day as post_day,
        c.sentiment as scored_sentiment,
        c.intensity as scored_intensity,
        c.language as scored_language,
        starts_with(c.scorer, 'column:') as is_given,
        (f.text is not distinct from c.text) as has_same_text,
        if(f.created_at = c.created_at, c.day, timezone(getvariable('zone'), f.created_at)::date)
            as day
    from folded as f
    inner join current_posts as c
        on f.topic = c.topic and f.post_id = c.id and f.post_time = c.created_at
)

-- A post without a scorer has another text now, and is still to be scored.
select
    * replace (  -- noqa: AM04
        if(is_source_id(id), null, file_digest) as file_digest,
        if(is_given or has_same_text, scorer, null) as scorer,
        case when is_given then sentiment when has_same_text then scored_sentiment end as sentiment,
        case when is_given then intensity when has_same_text then scored_intensity end as intensity,
        if(has_same_text, scored_language, language) as language
    )
from joined
