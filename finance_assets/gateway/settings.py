"""Where the desk and Dagster are. Read from `FINANCE_*` environment variables."""

from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, SecretStr, model_validator
from pydantic_settings import BaseSettings, SettingsConfigDict


def _origin(url: str) -> str:
    parts = urlsplit(url.lower())
    if (
        parts.scheme not in ("http", "https")
        or not parts.hostname
        or parts.path.strip("/")
        or parts.port == 0
    ):
        raise ValueError("it must read http[s]://host[:port], with no path")
    return f"{parts.scheme}://{parts.netloc}"


Origin = Annotated[str, AfterValidator(_origin)]


class GatewaySettings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="FINANCE_", env_ignore_empty=True, frozen=True)

    # Where people reach them.
    desk_url: Origin
    dagster_url: Origin
    # Where this process reaches the desk, if not where people do.
    desk_internal_url: Origin | None = None
    ca_file: str | None = None
    # The embedded stack's, with which `finance up` reloads the definitions.
    reload_token: SecretStr | None = None

    @property
    def is_secure(self) -> bool:
        return self.dagster_url.startswith("https://")

    @model_validator(mode="after")
    def _alike(self) -> Self:
        if self.is_secure != self.desk_url.startswith("https://"):
            raise ValueError(
                "FINANCE_DESK_URL and FINANCE_DAGSTER_URL share a session, so both need https://"
            )
        return self
