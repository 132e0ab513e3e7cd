"""What users write, as checked objects: configs, GAME and PLAYER strings, and league files."""
