"""Changes of mood so slow that the window follows them."""
