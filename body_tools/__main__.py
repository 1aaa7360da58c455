"""`python -m body_tools` is the `body-tools` command."""

import sys

from body_tools.cli.main import main

sys.exit(main())
