-- Sums agree with sentiment from -1 to 1, intensity from 0 to 1, and a variance of at least 0.
select
    topic,
    day,
    n_scored,
    sum_polarity,
    sum_intensity
from recent_segments
where
    n_scored > n_posts
    or sum_polarity_sq > n_scored * (1 + 1e-6)
    or sum_intensity_sq > n_scored * (1 + 1e-6)
    or sum_intensity < 0
    or sum_polarity * sum_polarity > n_scored * (sum_polarity_sq + 1e-6 * n_scored)
