"""The same as `sdcfr train`: python experiments/run_sdcfr.py [CONFIG] [key=value ...]"""

import sys

from sdcfr.cli import main

if __name__ == "__main__":
    main(["train", *sys.argv[1:]])
