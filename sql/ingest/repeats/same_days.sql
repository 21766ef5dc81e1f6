-- Grain: one row a topic and day of UTC that one file has just as the home has it, in every field.
-- Inputs: staged, and stored_nearby. It only spares the work of pairing a large day's posts.
with both_sides as (
    select
        *,
        true as is_new
    from staged
    union all by name
    select
        * replace (null as import_id),
        false as is_new
    from stored_nearby
),

-- A sum of hashes does not depend on the order of the rows.
days as (
    select
        is_new,
        import_id,
        topic,
        t // 86400000000 as utc_day,
        count(*) as n_posts,
        sum(hash(id, t, text, author, score, details)) as digest
    from both_sides
    group by all
    having count(*) >= 100 and min(t) < max(t) or is_new
)

select
    topic,
    utc_day,
    max(import_id) as import_id,
    max(n_posts) as n_repeats
from days
group by topic, utc_day
having
    count(*) = 2 and count(import_id) = 1 and min(digest) = max(digest)
    and min(n_posts) = max(n_posts)
