-- Grain: one row an event that may show a title which a theme of outdated (theme_id) has lost.
select cited.event_id
from drift_evidence as cited
semi join outdated on cited.theme_id = outdated.theme_id
anti join themes
    on cited.theme_id = themes.theme_id and cited.item = themes.title and not themes.muted
union
select about.event_id
from drift_events as about
semi join outdated on about.theme_id = outdated.theme_id
