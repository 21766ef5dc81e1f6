"""Sources that are polled: Mastodon, Bluesky and watched folders."""
