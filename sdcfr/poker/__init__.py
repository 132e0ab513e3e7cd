"""What is particular to poker: spot files, hand histories, charts, `explore` and their commands."""
