-- What these queries mean by a rounded time, an equal text and a unique id. Times are microseconds.

-- The coarsest unit that a time may have been rounded to.
create temp macro time_unit(moment) as (case
    when epoch_us(moment) % 1000 != 0 then 1
    when epoch_us(moment) % 1000000 != 0 then 1e3
    when epoch_us(moment) % 60000000 != 0 then 1e6
    when epoch_us(moment) % 900000000 != 0 then 60e6
    when epoch_us(moment) % 86400000000 = 0 then 86400e6
    when timezone(getvariable('zone'), moment)::time = '00:00' then 86400e6
    else 60e6
end)::bigint;

-- The same of a group of times, of which a few are round by chance.
create temp macro time_precision(t, unit) as (case
    when avg((unit = 86400e6)::int) > 0.3 then 86400e6
    when avg((t % 3600000000 = 0)::int) > 0.3 then 3600e6
    when avg((unit = 60e6)::int) > 0.3 then 60e6
    when avg((unit = 1e6)::int) > 0.3 then 1e6
    else 1e3
end)::bigint;

create temp macro time_slot(t, day, unit) as if(
    unit = 86400e6, epoch(day)::bigint // 86400, t // unit
);

create temp macro is_rounding(shift, unit) as abs(shift) < greatest(unit, 1e6);

-- Zones differ from UTC by whole quarter hours, and by at most 14 hours.
create temp macro quarter_hours(shift) as (round(shift / 900e6) * 900e6)::bigint;

create temp macro is_rounding_or_zone(shift, unit) as is_rounding(shift, unit)
or (abs(shift) < 15 * 3600e6 and is_rounding(shift - quarter_hours(shift), unit));

-- A text without what tools write differently: links, markup, punctuation and case.
create temp macro text_key(words) as coalesce(nullif(regexp_replace(
    lower(words), 'https?://\S+|<[^<>]*>|&#?\w+;|[^\pL\pN\p{So}]', '', 'g'
), ''), words);

-- Off centre, so that a score in decimals and the same as a 32-bit float round alike.
create temp macro score_key(score) as floor(score * 1e4 + 0.4321)::bigint;

-- By more than rounding to two places.
create temp macro scores_differ(one, other) as coalesce(abs(one - other) > 0.006, false);

create temp macro author_key(name) as lower(ltrim(trim(name), '@'));

create temp macro is_source_id(id) as not starts_with(id, 'row-');

-- Without the suffix that an id gets where another post has it, with the same time.
create temp macro base_id(id) as if(contains(id, '~import'), split_part(id, '~import', 1), id);

-- Whether no count of rows would reach this id: nine digits, a UUID, or a random string.
create temp macro is_unique_id(id) as if(
    strlen(id) < 6 or not is_source_id(id),
    false,
    regexp_matches(id, '[1-9]\d{8}|[0-9a-f]{8}-[0-9a-f]{4}-|(\d+[A-Za-z]+){3}|([a-z]+[A-Z]+){4}')
);

-- Whether a count of rows may begin with this id, as with 0, r001 or 1001.
create temp macro is_first_number(id) as if(
    suffix(id, '0') or suffix(id, '1'), regexp_matches(id, '^\D*(10{2,5}|0*)[01]$'), false
);

-- What `forgotten` keeps. A change to these, or to score_key, would let erased posts in again.
create temp macro post_digest(id, moment) as sha256('post ' || id || ' ' || epoch_us(moment));

create temp macro author_digest(name) as sha256('author ' || author_key(name));

create temp macro id_digest(id) as if(is_source_id(id), sha256('id ' || base_id(id)), null);

create temp macro text_digest(words) as sha256('text ' || coalesce(nullif(left(regexp_replace(
    lower(left(words, 400)), 'https?://\S+|<[^<>]*>|&#?\w+;|[^\pL\pN]', '', 'g'
), 90), ''), left(words, 90)));

create temp macro score_digest(score) as sha256('score ' || score_key(score));

-- What the id of a post without one is made from, and so part of its digest.
create temp macro row_content(words, score, name) as concat_ws(
    chr(31), coalesce(words, ((score * 1e6)::bigint)::varchar), name
);

-- The posts of a view, with what they are compared by. A scorer's sentiment is not the file's.
create temp macro described(name) as table
    select
        *,
        epoch_us(created_at) as t,
        if(starts_with(scorer, 'column:'), sentiment, null) as score,
        if(text is null, null, hash(text)) as text_hash,
        strlen(text) as text_length,
        suffix(text, '…') or suffix(text, '...') as is_cut_off,
        if(attributes is null, null, hash(attributes)) as attributes_hash,
        hash(url, reach, attributes) as details,
        (text is not null)::int + 2 * (url is not null)::int + 4 * (reach is not null)::int
        + 8 * (attributes is not null)::int as fields
    from query_table(name);

-- The cells of a rejected row, which is delimited text or JSON.
create temp macro row_cells(raw) as list_transform(
    regexp_extract_all(raw, '[^,;|"\t]+'), lambda cell: trim(cell, ' :{}')
);
