from jedi_ladder.cli import main

main()
