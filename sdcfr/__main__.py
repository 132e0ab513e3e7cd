from sdcfr.cli import main

main()
