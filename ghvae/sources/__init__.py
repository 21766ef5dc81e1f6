"""Readers of files and platforms. All yield the same Arrow batches."""
