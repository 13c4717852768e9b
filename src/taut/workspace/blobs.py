"""git's names for content."""

import hashlib


def blob_ids(data: bytes, algorithm: str) -> list[str]:
    """What git may call a file: its own bytes first, then with git's line endings."""
    forms = [data, data.replace(b"\r\n", b"\n")] if b"\r\n" in data else [data]
    blobs = (b"blob %d\0%b" % (len(form), form) for form in forms)
    return [hashlib.new(algorithm, blob).hexdigest() for blob in blobs]
