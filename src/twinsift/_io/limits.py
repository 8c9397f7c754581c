"""The stated limits on input. Each lies well above real documents."""

from twinsift.errors import InputError

MAX_DOCUMENT_BYTES = 100 * 10**6
MAX_PAGE_BYTES = 20 * 10**6
MAX_SHEET_CELLS = 50 * 10**6
MAX_NESTING = 200
MAX_EXPANSION = 500
"""How many times its stored size a compressed input may grow to, once past `FREE_BYTES`."""
FREE_BYTES = 200 * 10**6

TOO_LARGE = f"it is larger than the limit of {MAX_DOCUMENT_BYTES // 10**6} MB for one document"
PAGE_TOO_LARGE = f"it is larger than the limit of {MAX_PAGE_BYTES // 10**6} MB for one HTML page"
TOO_DEEP = f"it is nested deeper than the limit of {MAX_NESTING} levels"


def check_expansion(name: str, stored: int, unpacked: int) -> None:
    """Refuse a decompression bomb."""
    if unpacked > max(FREE_BYTES, stored * MAX_EXPANSION):
        raise InputError(
            f"{name} unpacks to more than the limit of {MAX_EXPANSION} times its size. "
            "If you trust the file, unpack it or save it uncompressed first."
        )
