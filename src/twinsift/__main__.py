"""`python -m twinsift`."""

from twinsift._cli.main import main

if __name__ == "__main__":
    main()
