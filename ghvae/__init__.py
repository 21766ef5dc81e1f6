"""A monitor of sentiment drift in social media."""
