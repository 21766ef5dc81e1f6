"""What runs have done, and how a home stands now."""
