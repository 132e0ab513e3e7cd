"""Range charts, as the terminal, the report and `explore` share them."""
