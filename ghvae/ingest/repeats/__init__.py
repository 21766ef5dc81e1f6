"""Keep each post once, however it comes again. docs/imports.md gives the rules."""
