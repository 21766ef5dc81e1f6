"""Files and live sources in, posts out."""
