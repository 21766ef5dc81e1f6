-- Grain: one row an incoming post that repeats an earlier one, as `repeats` keeps it.
-- Inputs: matches and incoming. Erased text must not return with it.
select
    n.* replace (
        m.post_time::date as day,
        if(n.id = base_id(m.post_id), m.post_id, n.id) as id,
        if(m.is_erased, null, n.text) as text,
        if(m.is_erased, null, n.url) as url,
        if(m.is_erased, null, n.reach) as reach,
        if(m.is_erased, null, n.attributes) as attributes,
        if(m.same_scorer, n.sentiment, null) as sentiment,
        if(m.same_scorer, n.intensity, null) as intensity
    ),
    m.post_id,
    m.post_time,
    m.replaces
from incoming as n
inner join matches as m on n.place = m.new_place
anti join whole_days as w on m.topic = w.topic and m.post_time::date = w.day
