"""``python -m pipelines`` is the ``closeout`` command."""

from pipelines.cli.main import main

if __name__ == "__main__":
    main()
