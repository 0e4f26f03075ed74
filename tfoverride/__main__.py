from tfoverride.cli.main import main

main()
