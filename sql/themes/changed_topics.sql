-- Grain: one row a topic that has or had posts in the span, or whose titles an erasure cleared.
select topic from span_segments
union
select topic from span_theme_days
union
select topic from themes
where title is null
