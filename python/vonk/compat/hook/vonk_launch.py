"""What `vonk submit` and `vonk shell` run. A script, because `python -m` would put the user's folder on sys.path."""

import sys

from vonk.launch import main

main(sys.argv[1:])
