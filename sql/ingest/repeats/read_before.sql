-- Grain: one row an incoming post whose file was loaded into its topic before, and read in another
-- way then, as by an older release: its posts without ids are there, and no row matches them.
-- Inputs: incoming, posts, imports, matches and same_days.
with unmatched as (
    select p.topic
    from posts as p
    left join imports as i on p.import_id = i.import_id
    anti join matches as m on p.topic = m.topic and p.id = m.post_id and p.created_at = m.post_time
    anti join same_days as d
        on p.topic = d.topic and epoch_us(p.created_at) // 86400000000 = d.utc_day
    where p.file_digest = $digest and coalesce(i.options = $options, true)
)

select place from incoming
where topic in (select unmatched.topic from unmatched)
