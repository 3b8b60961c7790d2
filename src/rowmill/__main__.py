from rowmill.cli.main import main

main()
