#!/usr/bin/env python3
"""Make real Java programs hang, and dump them. docs/lab.md is the manual."""

import sys

from labkit.cli import main

if __name__ == "__main__":
    sys.exit(main())
