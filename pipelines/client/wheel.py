"""Builds the push client's wheel from the installed source files."""

import hashlib
import io
import zipfile
from base64 import urlsafe_b64encode

from pipelines.client.versions import client_sources

REQUIREMENTS = (
    "backports.zstd>=1.0; python_version < '3.14'",
    "msgspec>=0.23",
    "opentelemetry-proto>=1.46",
    "python-dateutil>=2.9",
    "truststore>=0.10",
)
_INFO = "closeout_client-1.dist-info"
_METADATA = """Metadata-Version: 2.1
Name: closeout-client
Version: 1
Summary: Sends the runs of this machine's AI agents to a Closeout server.
Requires-Python: >=3.11
"""
_WHEEL = "Wheel-Version: 1.0\nGenerator: closeout\nRoot-Is-Purelib: true\nTag: py3-none-any\n"
_ENTRY_POINTS = "[console_scripts]\ncloseout = pipelines.__main__:main\n"


def build_wheel() -> bytes:
    """Return the wheel. The same source always gives the same bytes."""
    requirements = "".join(f"Requires-Dist: {requirement}\n" for requirement in REQUIREMENTS)
    files = client_sources() | {
        f"{_INFO}/METADATA": (_METADATA + requirements).encode(),
        f"{_INFO}/WHEEL": _WHEEL.encode(),
        f"{_INFO}/entry_points.txt": _ENTRY_POINTS.encode(),
    }
    record = "".join(f"{name},sha256={_hash(data)},{len(data)}\n" for name, data in files.items())
    files[f"{_INFO}/RECORD"] = f"{record}{_INFO}/RECORD,,\n".encode()
    with zipfile.ZipFile(wheel := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            entry = zipfile.ZipInfo(name)  # With no date.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, data, zipfile.ZIP_DEFLATED)
    return wheel.getvalue()


def _hash(data: bytes) -> str:
    return urlsafe_b64encode(hashlib.sha256(data).digest()).rstrip(b"=").decode()
