"""`python -m mdsflow`."""

from mdsflow.cli.main import main

if __name__ == "__main__":
    main()
