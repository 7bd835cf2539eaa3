from anubad.cli import main

main()
