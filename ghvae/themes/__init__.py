"""What people talk about: standing themes, their titles, releases and search."""
