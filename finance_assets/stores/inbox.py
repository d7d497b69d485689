"""The unlocked bucket in which banks and people drop statements, as ENTITY/ACCOUNT/FILE."""

from pathlib import Path
from typing import NamedTuple

from finance_assets.stores.bucket import Bucket

IMPORTED, REFUSED = "_imported/", "_refused/"
MOST_FILES = 1000


class Dropped(NamedTuple):
    key: str
    etag: str
    size: int
    dropped_at: str


class Inbox:
    def __init__(self, bucket: Bucket) -> None:
        self.bucket, self.name = bucket, bucket.settings.s3_inbox

    def waiting(self) -> list[Dropped]:
        """Folders that start with `_` are left alone, and no entity's id does."""
        if not self.name:
            return []
        client = self.bucket.client
        top = client.list_objects_v2(Bucket=self.name, Delimiter="/")
        found = top.get("Contents", [])
        for folder in top.get("CommonPrefixes", []):
            if not folder["Prefix"].startswith("_"):
                found += client.list_objects_v2(Bucket=self.name, Prefix=folder["Prefix"]).get("Contents", [])
        files = [each for each in found if not each["Key"].endswith("/")][:MOST_FILES]
        return [Dropped(each["Key"], each["ETag"], each["Size"], str(each["LastModified"])) for each in files]

    def download(self, dropped: Dropped, path: Path) -> None:
        self.bucket.client.download_file(self.name, dropped.key, str(path))

    def file_away(self, dropped: Dropped, refusal: str | None = None) -> None:
        """A file that was replaced meanwhile stays for the next run."""
        client, key = self.bucket.client, f"{REFUSED if refusal else IMPORTED}{dropped.key}"
        if client.head_object(Bucket=self.name, Key=dropped.key)["ETag"] == dropped.etag:
            client.copy({"Bucket": self.name, "Key": dropped.key}, self.name, key)
            if refusal:
                client.put_object(Bucket=self.name, Key=f"{key}.why.txt", Body=refusal.encode())
            client.delete_object(Bucket=self.name, Key=dropped.key)
