"""Sources that are polled: platforms and watched folders."""
