"""The entry point of the ``closeout`` command, in the full install and in the push client."""

import sys

from pipelines.core.package import PACKAGE_DIR


def main() -> None:
    # A push with nothing new must not wait for the other commands' imports.
    if sys.argv[1:2] == ["push"] or not (PACKAGE_DIR / "cli").is_dir():
        from pipelines.client.command import main as run
    else:
        from pipelines.cli.main import main as run
    run()


if __name__ == "__main__":
    main()
