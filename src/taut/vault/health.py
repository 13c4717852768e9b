"""What `taut doctor` says about the vault."""

from taut.text import plural
from taut.vault.store import CredentialStore


def describe() -> str:
    """Open the vault and say where its key is. Raises TautError, with the fix, if it fails."""
    store = CredentialStore()
    store.load()
    listing = store.listing()
    plain = sum(not entry.encrypted for entry in listing)
    if key := store.key():
        state = f"{plural(len(listing) - plain, 'credential')} encrypted, key from {key}"
    else:
        state = "no vault yet"
    if not plain:
        return f"{state}; no plaintext credentials"
    exposed = plural(plain, "credential")
    return f"{state}; {exposed} in plaintext in {store.plain_path}: run `taut vault migrate`"
