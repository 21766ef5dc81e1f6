"""What a topic's longer history says about it, in closed form."""
