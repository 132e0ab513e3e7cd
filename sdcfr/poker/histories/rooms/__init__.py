"""The poker rooms whose histories are read, each through PokerKit's parser for it."""
