"""The functions that `sdcfr` exports, and the work behind the commands. Each is loaded on use."""
