"""Finding the column that a setting names."""

from collections.abc import Collection


def column_named(name: str, columns: Collection[str]) -> str | None:
    """Return the column of this name, or else one that differs only in case and in the spaces around it."""
    if name in columns:
        return name
    if name.strip() in columns:
        return name.strip()
    return next((column for column in columns if column.strip().lower() == name.strip().lower()), None)
