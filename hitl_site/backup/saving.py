import gzip
import os
import tempfile
from io import BufferedIOBase, BufferedWriter
from pathlib import Path

from django.utils import timezone

from audit.db.reading import snapshot
from audit.models import iso
from hitl_site.backup import archive
from hitl_site.backup.tables import applied_migrations, tables_after

ROWS_IN_MEMORY = 25  # one row can run to megabytes


def back_up(path: Path) -> int:
    """Write the file whole or not at all, for its owner alone. Returns the number of rows."""
    _refuse_to_overwrite_anything_else(path)
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with open(descriptor, "wb") as file:
            with BufferedWriter(gzip.GzipFile("", "wb", 4, file)) as packed, snapshot():
                rows = _write(packed)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return rows


def _refuse_to_overwrite_anything_else(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_file():
        raise archive.BackupError(f"{path} is not a regular file. Name the file to write.")
    if path.stat().st_size:
        try:
            archive.read_header(path)
        except archive.BackupError:
            raise archive.BackupError(f"{path} exists and is not a backup. Choose another name.") from None


def _write(file: BufferedIOBase) -> int:
    migrations = sorted(applied_migrations())
    header = archive.Header(
        format=archive.FORMAT, version=archive.VERSION, made_at=iso(timezone.now()), migrations=migrations
    )
    file.write(archive.line(header.model_dump()))
    rows = 0
    for label, model in tables_after(migrations).items():
        fields = [field.attname for field in model._meta.local_concrete_fields]
        file.write(archive.line(archive.Heading(model=label, fields=fields).model_dump()))
        for row in model._base_manager.order_by("pk").values_list(*fields).iterator(ROWS_IN_MEMORY):
            file.write(archive.line(row))
            rows += 1
    file.write(archive.line(archive.END))
    return rows
