-- What the queries of this folder mean by a rounded time, an equal text and a unique id.
-- Times are in microseconds. The digests of erased posts rest on plain_text and score_key, so those
-- two are part of the home's format.

-- The coarsest unit that a time may have been rounded to. Each divides the next, so a rounded time
-- never seems more exact than the time that it came from.
create temp macro time_unit(moment) as (case
    when epoch_us(moment) % 1000 != 0 then 1
    when epoch_us(moment) % 1000000 != 0 then 1e3
    when epoch_us(moment) % 60000000 != 0 then 1e6
    when epoch_us(moment) % 300000000 != 0 then 60e6
    when epoch_us(moment) % 900000000 != 0 then 300e6
    when epoch_us(moment) % 86400000000 = 0 then 86400e6
    when timezone(getvariable('zone'), moment)::time = '00:00' then 86400e6
    when epoch_us(moment) % 3600000000 != 0 then 900e6
    else 3600e6
end)::bigint;

create temp macro is_rounding(shift, unit) as abs(shift) < greatest(unit, 1e6);

-- Zones differ from UTC by whole quarter hours, and by at most 14 hours.
create temp macro quarter_hours(shift) as (round(shift / 900e6) * 900e6)::bigint;

create temp macro is_rounding_or_zone(shift, unit) as is_rounding(shift, unit)
or (abs(shift) < 15 * 3600e6 and is_rounding(shift - quarter_hours(shift), unit));

-- The first letters and digits, without what tools write differently: links, markup and case.
-- Some tools cut a text at 140 characters.
create temp macro plain_text(words) as coalesce(nullif(left(regexp_replace(
    lower(left(words, 400)), 'https?://\S+|<[^<>]*>|&#?\w+;|[^\pL\pN]', '', 'g'
), 90), ''), left(words, 90));

-- Off centre, so that a score in decimals and the same as a 32-bit float round alike.
create temp macro score_key(score) as floor(score * 1e4 + 0.4321)::bigint;

-- Whether two posts are unlikely to have this content by chance. "Great app" or 0.5 is not.
create temp macro is_distinctive(plain, score) as coalesce(
    strlen(plain) >= 16, score_key(score) % 100 != 0 and score_key(abs(score)) % 3333 != 0, false
);

create temp macro author_key(name) as lower(ltrim(trim(name), '@'));

create temp macro is_own_id(id) as not starts_with(id, 'row-');

-- Equal for posts that their ids may show to be one. An id made from content needs its time too.
create temp macro id_hash(topic, id, t) as hash(topic, id, if(is_own_id(id), null, t));

-- Whether no counter would reach this id: ten digits, a UUID, or a random string.
create temp macro is_unique_id(id) as is_own_id(id) and regexp_matches(
    id, '[1-9]\d{9}|[0-9a-f]{8}-[0-9a-f]{4}-|(\d+[A-Za-z]+){3}|([a-z]+[A-Z]+){4}'
);

-- What `forgotten` keeps. A change to these would let erased posts in again.
create temp macro post_digest(id, moment) as sha256('post ' || id || ' ' || epoch_us(moment));

create temp macro author_digest(name) as sha256('author ' || author_key(name));

create temp macro id_digest(id) as if(is_own_id(id), sha256('id ' || id), null);

create temp macro text_digest(words) as sha256('text ' || plain_text(words));

create temp macro score_digest(score) as sha256('score ' || score_key(score));
