"""`robuststance cache`."""

from __future__ import annotations

import click


@click.group("cache")
def command() -> None:
    """Show or clear the prediction cache."""


@command.command()
def info() -> None:
    """Show where the cache is and how much it holds."""
    from robuststance.classifiers.cache import store

    path = store.cache_path()
    click.echo(f"File     {click.format_filename(path)}")
    click.echo(f"Entries  {store.count_entries():,}")
    size = path.stat().st_size if path.exists() else 0
    limit = f"{store.size_limit() / 1e6:,g} MB ({store.LIMIT_VARIABLE})"
    click.echo(f"Size     {size / 1e6:,.1f} MB of at most {limit}")


@command.command()
def clear() -> None:
    """Remove every cached prediction. Downloaded models stay."""
    from robuststance.classifiers.cache import store

    store.clear()
    click.echo(f"Cleared {click.format_filename(store.cache_path())}")
