from mnmt_cli.app import main

main()
