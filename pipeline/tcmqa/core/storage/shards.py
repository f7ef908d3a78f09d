"""An append-only folder of Parquet shards. A shard's name holds its sequence number and its hash."""

from pathlib import Path

import pyarrow as pa

from tcmqa.core.progress import notice
from tcmqa.core.storage.files import TEMPORARY, file_hash, locked, replacing, sweep_temporary
from tcmqa.core.storage.parquet import write_parquet


def is_intact(shard: Path) -> bool:
    return shard.is_file() and file_hash(shard).startswith(shard.stem.partition("-")[2])


def append_shard(folder: Path, table: pa.Table) -> Path:
    with locked(folder / "append"):
        sweep_temporary(folder, we_hold_its_lock=True)
        draft = folder / f"{TEMPORARY}shard"
        with replacing(draft) as temporary:
            write_parquet(table, temporary)
        sequence = 1 + max((int(path.name[:8]) for path in folder.glob("[0-9]" * 8 + "-*")), default=0)
        return draft.replace(folder / f"{sequence:08d}-{file_hash(draft)[:16]}.parquet")


def intact_shards(folder: Path) -> list[Path]:
    """Oldest first. A damaged shard is set aside, so that what it held counts as missing."""
    shards = []
    for shard in sorted(folder.glob("[0-9]" * 8 + "-*.parquet")):
        if is_intact(shard):
            shards.append(shard)
        elif shard.exists():
            shard.replace(shard.with_suffix(".damaged"))
            notice(f"{shard} is damaged and was set aside; its replies will be fetched again")
    return shards
