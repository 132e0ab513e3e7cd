"""A language-model player's options, as its YAML file has them."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from pydantic import BeforeValidator, Field, field_validator, model_validator

from games.common.settings import Real, Settings, Whole, listed


class Server(Settings):
    url: str
    model: str | None = None  # if this server has another name for it
    key_variable: str = "OPENAI_API_KEY"
    concurrency: Whole = Field(default=8, ge=1, le=512)

    @model_validator(mode="before")
    @classmethod
    def _a_url_is_enough(cls, given: Any) -> Any:
        return given if isinstance(given, dict) else {"url": given}

    @field_validator("url")
    @classmethod
    def _holds_no_secret(cls, url: str) -> str:
        parts = urlsplit(url)
        if "@" in parts.netloc or parts.query:
            raise ValueError(
                "a server's URL may hold no password or ?: keys come from the environment"
            )
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("a server's URL looks like http://localhost:8000/v1")
        return url.rstrip("/").removesuffix("/chat/completions")

    @field_validator("key_variable")
    @classmethod
    def _is_a_name(cls, name: str) -> str:
        if not name.isidentifier() or not name.isupper():
            raise ValueError("key_variable is the name of an environment variable, such as MY_KEY")
        return name


class ModelSettings(Settings):
    model: str | None = None
    servers: Annotated[tuple[Server, ...], BeforeValidator(listed)] = ()
    temperature: Real | None = Field(default=0.7, ge=0, le=2)
    top_p: Real | None = Field(default=0.95, gt=0, le=1)
    max_tokens: Whole = Field(default=2048, ge=1, le=10**6)
    timeout: Real = Field(default=60.0, gt=0, le=10**5)
    retries: Whole = Field(default=5, ge=0, le=100)
    samples: Whole | None = Field(default=None, ge=1, le=10**4)

    @model_validator(mode="after")
    def _names_its_servers(self) -> "ModelSettings":
        if not self.model or not 1 <= len(self.servers) <= 64:
            raise ValueError(
                "a language model needs a model and 1 to 64 servers, and there is no default URL."
                " The short form is llm:MODEL@http://localhost:8000/v1"
            )
        return self
