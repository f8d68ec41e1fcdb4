"""The `tarfile` with which to extract. That of Debian 12's Python, 3.11.2, has no filters."""

import sys

if sys.version_info >= (3, 14):
    import tarfile
else:
    from backports.zstd import tarfile

__all__ = ["tarfile"]
