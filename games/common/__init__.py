"""What every layer shares and no game is part of: errors, settings, files and compiling."""
