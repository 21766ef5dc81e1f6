-- The day before which format 1 erased text. Only such a post has a scorer's sentiment and no text.
select max(day) + 1 as text_before
from posts
where
    import_id is null
    and not starts_with(scorer, 'column:')
    and sentiment is not null
    and text is null
