"""The commands. Imports wait inside each, so that help and errors come at once."""
