"""A language model as a player, through any server that speaks the OpenAI API."""
