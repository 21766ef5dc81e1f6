"""Files and frames in, posts out."""
