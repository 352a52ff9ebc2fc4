from newstide.cli.app import main

main()
