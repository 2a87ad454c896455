"""The installed code's version, and where the code and its SQL models are."""

from pathlib import Path

VERSION = "0.1.0"
PACKAGE_DIR = Path(__file__).resolve().parents[1]

# The wheel carries sql/ inside the package; a checkout has it alongside.
SQL_DIR = PACKAGE_DIR / "sql" if (PACKAGE_DIR / "sql").is_dir() else PACKAGE_DIR.parent / "sql"
