"""`python -m tunesmith`, for where the command is not on the PATH."""

from tunesmith.cli import main

if __name__ == "__main__":
    main()
