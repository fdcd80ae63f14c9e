"""`python jedi.py "question"` runs the command line from a checkout."""

import sys
from importlib.util import find_spec
from pathlib import Path

if __name__ == "__main__":
    if not all(map(find_spec, ("click", "openai", "orjson"))):
        import bootstrap

        sys.exit(bootstrap.run("jedi", sys.argv[1:], set_up=False))
    sys.path.insert(0, str(Path(__file__).parent / "src"))
    from jedi_ladder.cli import main

    main()
