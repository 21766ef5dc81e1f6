-- Grain: one row a post of one part, with an id from its content if it has none.
select
    p.* exclude (place) replace (  -- noqa: RF02
        coalesce(
            p.id,
            'row-' || left(md5(row_content(p.text, p.sentiment, p.author)), 16)
            || '-' || coalesce(e.nth, 1)
        ) as id,
        if(p.id is null, $digest, null) as file_digest
    )
from part_rows as p
left join equal_rows as e on p.place = e.place
