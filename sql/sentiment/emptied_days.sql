-- One row a day of text_days that has lost most of its texts, so that its sample is drawn anew.
select
    d.topic,
    d.day
from text_days as d
left join span_posts as p on d.topic = p.topic and d.day = p.day
where d.day between $first and $last
group by d.topic, d.day, d.n_texts
having count(p.text) < d.n_texts / 2
