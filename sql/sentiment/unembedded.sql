-- One row a stored post whose text has no vector.
select
    posts.topic,
    posts.text
from posts
anti join vectors
    on
        posts.topic = vectors.topic
        and posts.day = vectors.day
        and md5(posts.text) = vectors.text_digest
