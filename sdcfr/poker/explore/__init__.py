"""`sdcfr explore`: a page on this machine for clicking through a poker strategy."""
