/* Why has a day no verdict?
One row a day with posts whose mood was not judged, the latest first. */
select
    g.topic,
    g.day,
    g.n_posts,
    case
        when g.day < t.first_day or g.day > t.last_day or t.first_day is null
            then 'in the future, or far from the rest of its topic'
        when g.incomplete then 'hours are missing'
        when g.frozen then 'its text was gone when the scorer changed'
        when s.status is null then 'not closed and scored yet'
        when s.status = 'sparse' then 'too few posts with sentiment'
        else 'too few earlier days to compare with'
    end as reason
from segments as g
inner join topics as t on g.topic = t.topic
left join drift_scores as s on g.topic = s.topic and g.day = s.day
where s.p_value is null
order by g.day desc, g.topic asc
