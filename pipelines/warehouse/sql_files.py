"""Where the SQL models are. Kept apart from their parser, which readers do not load."""

from functools import cache
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parents[1]

# The wheel carries sql/ inside the package; a checkout has it alongside.
SQL_DIR = _PACKAGE / "sql" if (_PACKAGE / "sql").is_dir() else _PACKAGE.parent / "sql"


@cache
def model_sql(folder: str, model: str) -> str:
    return (SQL_DIR / folder / f"{model}.sql").read_text(encoding="utf-8")
