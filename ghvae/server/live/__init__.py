"""The report as live pages, with search and a person's actions."""
