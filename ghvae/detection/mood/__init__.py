"""Has the mood changed? Each day against the model's forecast, and the episodes that follow."""
