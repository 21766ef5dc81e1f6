"""Is there a surge? Each hour's posts, negative posts and terms, against a topic's usual."""
