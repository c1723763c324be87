"""`python -m accomp`, which is the same as `accomp`."""

import sys

from accomp.driver.cli import main

sys.exit(main(sys.argv[1:]))
