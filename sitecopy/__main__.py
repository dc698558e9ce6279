from sitecopy.cli.main import main

main()
