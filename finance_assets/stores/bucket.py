"""The bucket under Object Lock.

A locked object can still be hidden by a delete marker or shadowed by a newer one, so every read
names a version: the one that was recorded. A copy of the bucket has other version ids, and there it is
the version of the same key that has the recorded SHA-256.
"""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import cached_property
from pathlib import Path
from typing import IO, Any, NamedTuple

from finance_assets.errors import Refused
from finance_assets.messages import Remedy
from finance_assets.settings import Settings

READ_CHUNK_BYTES = 1 << 20
# A version id in another service's form is a bad request, and one of a delete marker is not allowed.
NO_SUCH_VERSION = ("400", "404", "405")


class Stored(NamedTuple):
    key: str
    version_id: str
    sha256: str
    size: int


class Bucket:
    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.name = settings.s3_bucket
        self._has_object_lock = False
        self._copies: dict[Stored, Stored] = {}

    @cached_property
    def client(self) -> Any:
        import boto3  # slow to import, and most commands never reach the bucket
        from botocore.config import Config

        access_key, secret_key = self.settings.s3_access_key, self.settings.s3_secret_key
        return boto3.client(
            "s3",
            endpoint_url=self.settings.s3_endpoint,
            region_name=self.settings.s3_region,
            verify=self.settings.ca_file,
            config=Config(connect_timeout=10, retries={"mode": "standard"}),
            aws_access_key_id=access_key and access_key.get_secret_value(),
            aws_secret_access_key=secret_key and secret_key.get_secret_value(),
        )

    def require_object_lock(self) -> None:
        if self._has_object_lock:  # it cannot be turned off
            return
        try:
            self.client.get_object_lock_configuration(Bucket=self.name)
        except self.client.exceptions.ClientError as error:
            if error.response["Error"]["Code"] != "ObjectLockConfigurationNotFoundError":
                raise
            raise Refused(
                "Bucket {bucket} has no Object Lock. The archive needs one with it.", bucket=self.name
            ) from None
        self._has_object_lock = True

    def put(self, key: str, content: bytes | IO[bytes]) -> Stored:
        """Write and lock an object. What is returned was read back."""
        self.require_object_lock()
        reply = self.client.put_object(
            Bucket=self.name,
            Key=key,
            Body=content,
            ObjectLockMode="COMPLIANCE",
            ObjectLockRetainUntilDate=self._retain_until(),
        )
        return self.describe(key, reply["VersionId"])

    def describe(self, key: str, version_id: str | None = None) -> Stored:
        """Read an object through: the given version, or else the latest."""
        self.require_object_lock()
        version_id = version_id or self._version(key)
        if not version_id:
            raise Refused(
                "Bucket {bucket} has no {key}. ClickHouse may be writing to another bucket.",
                bucket=self.name,
                key=key,
            )
        digest, size = hashlib.sha256(), 0
        for chunk in self.read(key, version_id):
            digest.update(chunk)
            size += len(chunk)
        return Stored(key, version_id, digest.hexdigest(), size)

    def find(self, stored: Stored) -> Stored | None:
        """Under the version id that it has in this bucket. A version cannot change, so one is hashed only once."""
        known = self._copies.get(stored, stored)
        return known if self._has_version(known) else self._find_copy(stored)

    def holds(self, stored: Stored) -> bool:
        """Whether it is there and has its SHA-256, read afresh."""
        if self._has_version(stored):
            return self.describe(stored.key, stored.version_id) == stored
        return self._find_copy(stored) is not None

    def content(self, stored: Stored) -> Iterator[bytes]:
        return self.read(stored.key, self._require(stored).version_id)

    def _require(self, stored: Stored) -> Stored:
        if not (found := self.find(stored)):
            raise Refused(
                "Bucket {bucket} has no {key} with the content that was recorded.",
                bucket=self.name,
                key=stored.key,
                remedy=Remedy("Put it back from a backup.", desk="Tell whoever runs the servers."),
            )
        return found

    def _has_version(self, stored: Stored) -> bool:
        return self._version(stored.key, VersionId=stored.version_id) is not None

    def _find_copy(self, stored: Stored) -> Stored | None:
        for key, version_id in self.versions(stored.key):
            copy = stored._replace(version_id=version_id)
            if key == stored.key and self.describe(key, version_id) == copy:
                self._copies[stored] = copy
                return copy
        return None

    def address(self, stored: Stored) -> str:
        """The file name under which ClickHouse reads this very version.

        ClickHouse takes an object's size from its latest version, whichever one it is asked for, so a
        version that has been hidden or shadowed is first copied to a key where it is the latest.
        """
        key, version_id = stored.key, stored.version_id
        latest = self._version(key)
        if latest != version_id:
            version_id = self._require(stored).version_id
        if latest != version_id:
            key = f"restored/{key}"
            self.client.copy(
                {"Bucket": self.name, "Key": stored.key, "VersionId": version_id}, self.name, key
            )
            version_id = self._version(key) or ""
        return f"{key}?versionId={version_id}"

    def _version(self, key: str, **which: str) -> str | None:
        """The latest unless one is named; None if there is none."""
        try:
            return self.client.head_object(Bucket=self.name, Key=key, **which).get("VersionId")
        except self.client.exceptions.ClientError as error:
            if error.response["Error"]["Code"] in (NO_SUCH_VERSION if which else ("404",)):
                return None
            raise

    def read(self, key: str, version_id: str) -> Iterator[bytes]:
        reply = self.client.get_object(Bucket=self.name, Key=key, VersionId=version_id)
        yield from reply["Body"].iter_chunks(READ_CHUNK_BYTES)

    def lock(self, key: str, version_id: str) -> None:
        retention = {"Mode": "COMPLIANCE", "RetainUntilDate": self._retain_until()}
        self.client.put_object_retention(Bucket=self.name, Key=key, VersionId=version_id, Retention=retention)

    def discard(self, key: str, version_id: str) -> None:
        """Delete a version that nothing refers to. It stays if it is locked, or this login may not delete."""
        with suppress(self.client.exceptions.ClientError):
            self.client.delete_object(Bucket=self.name, Key=key, VersionId=version_id)

    def upload(self, key: str, path: Path) -> None:
        """Write a file of any size, with no lock."""
        self.client.upload_file(str(path), self.name, key)

    def versions(self, prefix: str) -> Iterator[tuple[str, str]]:
        """Each key and version id, hidden ones too. A key's latest version comes first."""
        for page in self.client.get_paginator("list_object_versions").paginate(
            Bucket=self.name, Prefix=prefix
        ):
            for version in page.get("Versions", []):
                yield version["Key"], version["VersionId"]

    def lock_all(self, prefix: str) -> None:
        for key, version_id in self.versions(prefix):
            self.lock(key, version_id)

    def _retain_until(self) -> datetime:
        return datetime.now(UTC) + timedelta(days=365.25 * self.settings.retention_years + 1)
