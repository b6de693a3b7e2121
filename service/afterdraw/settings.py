"""The server's settings. Each is read from the variable AFTERDRAW_<NAME>."""

from ipaddress import IPv4Network, IPv6Network
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import Field, PositiveInt, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from afterdraw import folder
from afterdraw.problems import SetupError

MIB = 2**20


class Settings(BaseSettings):
    model_config = SettingsConfigDict(env_prefix="AFTERDRAW_", env_ignore_empty=True, frozen=True)

    data: Path = folder.DEFAULT
    database_url: SecretStr | None = None
    owner_token: SecretStr | None = Field(None, min_length=32)
    public_url: str | None = Field(None, pattern=r"^https?://[^/?#\s]+(/[\w.~/-]*)?$")
    log_level: Literal["info", "warning", "error"] = "warning"

    max_decision_bytes: PositiveInt = 8 * MIB
    max_request_bytes: PositiveInt = 64 * MIB
    max_batch_decisions: PositiveInt = 10_000
    max_depth: int = Field(200, ge=10, le=300)  # deeper would exhaust Python's stack
    max_digits: int = Field(4300, ge=640)
    max_queue_bytes: PositiveInt = 96 * MIB

    beacon_url: str = Field("https://api.drand.sh", pattern=r"^https?://[!-~]+$")
    beacon_chain: Path | None = None
    beacon_margin_seconds: float = Field(30, ge=0, le=86_400)
    webhook_networks: Annotated[list[IPv4Network | IPv6Network], NoDecode] = []

    @field_validator("webhook_networks", mode="before")
    @classmethod
    def _split(cls, networks: object) -> object:
        return networks.replace(",", " ").split() if isinstance(networks, str) else networks

    @property
    def path_prefix(self) -> str:
        """Where a proxy mounts the service, as in `/ops/review`; empty at the root."""
        return urlsplit(self.public_url or "").path.rstrip("/")


def load_settings(data: Path | None = None) -> Settings:
    try:
        return Settings(data=data) if data else Settings()
    except ValidationError as error:
        first = error.errors()[0]
        raise SetupError(f"AFTERDRAW_{str(first['loc'][0]).upper()}: {first['msg']}.") from None
