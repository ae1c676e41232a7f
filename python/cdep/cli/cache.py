"""`cdep cache`."""

import click

from cdep._runtime import cache_directory


@click.group(invoke_without_command=True)
@click.pass_context
def cache(context: click.Context) -> None:
    """Show or clear cached results and downloads. CDEP_CACHE_DIR places them."""
    if context.invoked_subcommand is None:
        context.invoke(show)


@cache.command()
def show() -> None:
    """Show where the cache is, and its size."""
    from cdep.io import Sources
    from cdep.store.cache import FOLDER, usage

    click.echo(cache_directory())
    folders = {"per-study results": cache_directory() / FOLDER, "downloads": Sources().downloads}
    for label, folder in folders.items():
        files, size = usage(folder)
        click.echo(f"  {label}: {files:,} files, {size / 1e6:,.1f} MB")


@cache.command()
@click.option("--downloads", is_flag=True, help="Also remove the files fetched from GEO.")
@click.pass_context
def clear(context: click.Context, downloads: bool) -> None:
    """Remove the cached per-study results."""
    import shutil

    from cdep.io import Sources
    from cdep.store import cache as stored

    try:
        stored.trim(cache_directory(), 0)
        if downloads and Sources().downloads.exists():
            shutil.rmtree(Sources().downloads)
    except OSError as error:
        raise click.ClickException(f"Cannot clear the cache: {error}") from None
    context.invoke(show)


@cache.command()
@click.argument("size")
@click.pass_context
def trim(context: click.Context, size: str) -> None:
    """Hold the per-study results to SIZE, such as 10GB. CDEP_CACHE_SIZE does so after every run."""
    from cdep.io import in_bytes
    from cdep.store import cache as stored

    try:
        stored.trim(cache_directory(), in_bytes(size))
    except OSError as error:
        raise click.ClickException(f"Cannot trim the cache: {error}") from None
    context.invoke(show)
