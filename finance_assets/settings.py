"""Where the servers are. Read from `FINANCE_*` environment variables."""

from pydantic import Field, SecretStr, ValidationError
from pydantic_settings import BaseSettings, SettingsConfigDict

from finance_assets.errors import Refused


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FINANCE_", env_ignore_empty=True, frozen=True)

    postgres_url: SecretStr
    postgres_admin_url: SecretStr | None = None
    clickhouse_url: SecretStr
    # Optional: a standby for comparisons, and a ClickHouse service for reading reports.
    postgres_replica_url: SecretStr | None = None
    clickhouse_read_url: SecretStr | None = None
    # Where ClickHouse has no named collections, the role that it assumes to reach the bucket.
    clickhouse_s3_role: str | None = None
    # Of an authority that the system does not know, for ClickHouse and the bucket.
    ca_file: str | None = None
    # Encrypts the register of parties. It is kept in neither database.
    master_secret: SecretStr | None = None
    # Told of failed controls and waiting approvals.
    webhook_url: SecretStr | None = None
    s3_region: str | None = None
    s3_endpoint: str | None = None
    s3_bucket: str
    s3_inbox: str | None = None
    s3_access_key: SecretStr | None = None
    s3_secret_key: SecretStr | None = None
    # Where people reach them, for links.
    desk_url: str | None = None
    dagster_url: str | None = None
    retention_years: int = Field(10, ge=1, le=100)
    replica_timeout_s: float = Field(300, gt=0)

    @property
    def bucket_url(self) -> str:
        if self.s3_endpoint:
            return f"{self.s3_endpoint.rstrip('/')}/{self.s3_bucket}"
        return f"https://{self.s3_bucket}.s3{f'.{self.s3_region}' if self.s3_region else ''}.amazonaws.com"


def load_settings() -> Settings:
    try:
        return Settings()  # type: ignore[call-arg]
    except ValidationError as error:
        # Pydantic's own message would print the values, which hold passwords.
        faults = "; ".join(f"FINANCE_{str(e['loc'][0]).upper()}: {e['msg']}" for e in error.errors())
        raise Refused(
            f"The settings are incomplete ({faults}). Run `finance up`, or set them for your own servers."
        ) from None
