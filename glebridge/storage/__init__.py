"""Model files."""

from glebridge.storage.archive import FORMAT_VERSION, load_model, save_model
from glebridge.storage.encoding import holds_rows as holds_rows
from glebridge.storage.unpacking import (
    TooLarge as TooLarge,
    check_archive as check_archive,
    parse_json as parse_json,
    read_array as read_array,
)

__all__ = ["FORMAT_VERSION", "load_model", "save_model"]
