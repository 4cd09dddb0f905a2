#!/usr/bin/env python
from labeler.cli import main

if __name__ == "__main__":
    main()
