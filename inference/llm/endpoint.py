"""The client for a chat model on OpenAI, Azure OpenAI or a compatible server."""

import re
import threading
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple, Protocol
from urllib.parse import urlsplit

from pydantic import BaseModel, SecretStr

from domain.errors import Outage
from domain.protocols import Progress
from domain.report import Model
from domain.text import one_line

OPENAI_BASE_URL = "https://api.openai.com/v1"
MAX_RETRIES = 2  # The SDK makes these retries, and honours Retry-After. There is no other retry layer.
TOKENS_PER_PICTURE = 1200  # The estimated cost of one picture in a prompt.
TOKENS_PER_MESSAGE = 5  # The estimated cost of the role and the delimiters of one message.
MIN_CONTEXT_TOKENS = 1000  # No server's context is smaller, so a lower count of prompt tokens is no sign of truncation.
MAX_PLACEHOLDER_KEY_LENGTH = 8  # A key this short is a placeholder such as `ollama`, and may be an ordinary word.
# Only these headers are sent. The SDK adds others from OPENAI_* variables, which may hold keys for another host.
ALLOWED_HEADERS = re.compile(
    r"(?i)(host|accept.*|content-.*|connection|user-agent|authorization|api-key|x-stainless-.*)$"
)

Message = dict[str, Any]


@dataclass(frozen=True)
class Endpoint:
    """A model on a server, with the credentials and the limits for calling it."""

    model: str
    base_url: str = OPENAI_BASE_URL
    api_key: SecretStr = field(default_factory=lambda: SecretStr(""))
    api_version: str | None = None
    """Setting this selects Azure's older routes, in which `model` is the name of the deployment."""
    context_tokens: int | None = None
    timeout_s: float | None = None
    price: tuple[float, float] | None = None
    """The prices of a million input tokens and of a million output tokens."""
    max_parallel: int | None = None
    """How many requests the server works on at once, if that is known."""

    @property
    def host(self) -> str:
        """The server's host and port, without any credentials that the URL contains."""
        return urlsplit(self.base_url).netloc.rpartition("@")[2]

    @property
    def is_hosted(self) -> bool:
        """Whether the server is OpenAI or Azure OpenAI."""
        return bool(self.api_version) or self.host.endswith((".openai.com", ".azure.com", ".azure.us", ".azure.cn"))

    @property
    def context_window(self) -> int:
        """The context size in tokens. The default is small because Ollama's is, and it truncates prompts silently."""
        return self.context_tokens or (32_768 if self.is_hosted else 4096)

    @property
    def max_reply_tokens(self) -> int:
        """The most tokens that a reply may have, including the thinking of a reasoning model."""
        return min(self.context_window // 4, 16_384)

    @property
    def timeout(self) -> float:
        """The seconds to wait for a reply. A server on a CPU takes minutes, and handles one request at a time."""
        return self.timeout_s or (120 if self.is_hosted else 900)

    def redact_key(self, text: str) -> str:
        """Return a server's text without the API key, which some servers repeat in their errors."""
        key = self.api_key.get_secret_value()
        return text.replace(key, "[key]") if len(key) > MAX_PLACEHOLDER_KEY_LENGTH else text


def remove_foreign_headers(request: Any) -> None:
    """Delete from an HTTP request the headers that are not in `ALLOWED_HEADERS`."""
    for name in [name for name in request.headers if not ALLOWED_HEADERS.match(name)]:
        del request.headers[name]


class Completion(Model):
    """A model's unchecked reply, and what it cost."""

    text: str
    ending: str
    """The finish reason: `stop`, `length` or `content_filter`."""
    tokens_in: int
    tokens_out: int
    cost: float
    retries: int


class ReplyFormat(NamedTuple):
    """What a reply should look like."""

    schema: type[BaseModel] | None = None
    """The reply is JSON of this form. Without a schema it is plain text."""
    expected_tokens: int | None = None
    """The built-in writer stops here. An endpoint is not held to it, since its model may think before it writes."""


class ChatModel(Protocol):
    """A language model behind an endpoint, or the built-in writer."""

    endpoint: Endpoint

    def prepare(self, progress: Progress) -> None:
        """Do whatever must come before the first request."""

    def complete(self, messages: Sequence[Message], reply: ReplyFormat, abandoned: threading.Event) -> Completion:
        """Return the unchecked reply, or raise Outage. `abandoned` is set once nobody waits for the reply."""


def estimate_tokens(text: str) -> int:
    """Estimate a text's tokens on the high side, since tokenizers differ and an exact count would need a download."""
    return round(len(text.encode()) / 3.5 + 0.7 * len(re.findall(r"\d", text))) + 1


def estimate_prompt_tokens(messages: Sequence[Message]) -> int:
    """Estimate the tokens of a prompt, including its pictures."""
    text_tokens = sum(estimate_tokens(_message_text(message)) + TOKENS_PER_MESSAGE for message in messages)
    picture_count = sum(isinstance(message["content"], list) for message in messages)
    return text_tokens + TOKENS_PER_PICTURE * picture_count


def _message_text(message: Message) -> str:
    content = message["content"]
    return content if isinstance(content, str) else " ".join(part.get("text", "") for part in content)


class ChatClient:
    """Sends chat completion requests to one endpoint. Several threads can share it."""

    def __init__(self, endpoint: Endpoint) -> None:
        self.endpoint = endpoint
        self._thread_state = threading.local()  # Counts the HTTP requests of the current call, to report retries.

    def prepare(self, progress: Progress) -> None:
        """Do nothing, since an endpoint is not ours to start."""

    def complete(self, messages: Sequence[Message], reply: ReplyFormat, abandoned: threading.Event) -> Completion:
        """Ask for a reply, and return it unchecked. Raises Outage if the call fails.

        An abandoned call runs to its end, since it is paid for anyway and its reply is then stored.

        LangChain's `with_structured_output` is not used, because it would raise on JSON in a code fence and would
        fill in JSON that was cut off.
        """
        from langsmith import tracing_context

        self._thread_state.request_count = 0
        body = self._request_body(reply)
        try:
            with tracing_context(enabled=False):  # A LangSmith key in the environment is not consent to send prompts.
                response = self._client.invoke(list(messages), extra_body=body)
        except Exception as error:
            if getattr(error, "code", None) == "content_filter":
                return self._build_completion("", "content_filter", tokens_in=0, tokens_out=0)
            raise self._to_outage(error) from None  # The original error holds the request, and so the API key.

        usage = response.usage_metadata or {}
        text = self.endpoint.redact_key(response.text)
        tokens_in = usage.get("input_tokens") or estimate_prompt_tokens(messages)
        self._check_not_truncated(messages, tokens_in)
        finish_reason = response.response_metadata.get("finish_reason") or "stop"
        tokens_out = usage.get("output_tokens") or estimate_tokens(text)
        return self._build_completion(text, finish_reason, tokens_in=tokens_in, tokens_out=tokens_out)

    def _request_body(self, reply: ReplyFormat) -> dict[str, Any]:
        endpoint = self.endpoint
        body: dict[str, Any] = {}
        if reply.schema:
            body["response_format"] = response_format(reply.schema, is_hosted=endpoint.is_hosted)
        if endpoint.is_hosted:
            # Reasoning models, which OpenAI and Azure host, refuse `max_tokens` and `temperature`.
            body["max_completion_tokens"] = endpoint.max_reply_tokens
        else:
            # Ollama ignores `max_completion_tokens`.
            body["max_tokens"] = endpoint.max_reply_tokens
            body["temperature"] = 0
        return body

    def _check_not_truncated(self, messages: Sequence[Message], tokens_in: int) -> None:
        """Raise Outage if the server read fewer tokens than the prompt has words, since it then dropped a part."""
        prompt_words = sum(len(_message_text(message).split()) for message in messages)
        if MIN_CONTEXT_TOKENS <= tokens_in < prompt_words:
            cause = f"{self.endpoint.host} read only {tokens_in} tokens of a longer prompt."
            raise Outage("llm_context_too_small", f"{cause} Set SHOWTELL_LLM_CONTEXT_TOKENS to its context size.")

    @cached_property
    def _client(self) -> Any:
        """The LangChain client. It is given an address and a key, so it takes neither from OPENAI_* variables."""
        import openai
        from langchain_openai import AzureChatOpenAI, ChatOpenAI

        def on_request(request: Any) -> None:
            self._thread_state.request_count += 1
            remove_foreign_headers(request)

        endpoint = self.endpoint
        options: dict[str, Any] = {
            "model": endpoint.model,
            "api_key": endpoint.api_key.get_secret_value() or "none",
            "timeout": endpoint.timeout,
            "max_retries": MAX_RETRIES,
            "use_responses_api": False,
            "openai_proxy": None,
            "http_client": openai.DefaultHttpxClient(event_hooks={"request": [on_request]}),
        }
        if endpoint.api_version:
            return AzureChatOpenAI(
                azure_endpoint=endpoint.base_url, api_version=endpoint.api_version, azure_ad_token=None, **options
            )
        return ChatOpenAI(base_url=endpoint.base_url, **options)

    def _build_completion(self, text: str, finish_reason: str, *, tokens_in: int, tokens_out: int) -> Completion:
        return Completion(
            text=text,
            ending=finish_reason,
            tokens_in=tokens_in,
            tokens_out=tokens_out,
            cost=_calculate_cost(self.endpoint, tokens_in, tokens_out),
            retries=max(self._thread_state.request_count - 1, 0),
        )

    def _to_outage(self, error: Exception) -> Outage:
        """Translate an error of the SDK into an Outage that tells the operator what went wrong."""
        import openai

        host = self.endpoint.host
        model = self.endpoint.model
        status = getattr(error, "status_code", None)
        if status in (401, 403):
            return Outage("llm_key_refused", f"{host} refused the key (HTTP {status}). Check the API key setting.")
        if status == 404:
            advice = "Check the model's name, and that the base URL ends as the server expects, often in /v1."
            return Outage("llm_model_unknown", f"{host} has no model {model} (HTTP 404). {advice}")
        if status:
            body = getattr(error, "body", None)
            detail = body.get("message", body) if isinstance(body, dict) else body
            server_message = one_line(self.endpoint.redact_key(str(detail)))
            code = "llm_unavailable" if status in (408, 429) or status >= 500 else "llm_request_refused"
            return Outage(code, f"{host} answered HTTP {status} for {model}: {server_message[:200]}")
        if isinstance(error, openai.APITimeoutError):
            cause = f"did not answer within {self.endpoint.timeout:g} s (SHOWTELL_LLM_TIMEOUT_S)"
        elif isinstance(error, openai.APIConnectionError):
            cause = "could not be reached"
        else:
            cause = f"did not answer as a chat server does ({type(error).__name__})"
        return Outage("llm_unavailable", f"{host} {cause}.")


def response_format(reply: type[BaseModel], *, is_hosted: bool) -> dict[str, Any]:
    """Return the request parameter that holds a server to the JSON schema of this reply."""
    schema = reply.model_json_schema()
    simplified = _simplify_schema(schema, schema.get("$defs", {}), is_hosted=is_hosted)
    return {"type": "json_schema", "json_schema": {"name": reply.__name__, "strict": True, "schema": simplified}}


def _simplify_schema(schema: Any, definitions: Mapping[str, Any], *, is_hosted: bool) -> Any:
    """Inline the references of a JSON schema, and drop the keywords that only cost tokens.

    `maxItems` and `pattern` keep a small model on track, but Azure refuses them, so hosted servers get neither.
    """
    if not isinstance(schema, Mapping):
        return schema
    if "$ref" in schema:
        name = schema["$ref"].rpartition("/")[2]
        return _simplify_schema(definitions[name], definitions, is_hosted=is_hosted)
    unwanted = ("title", "description", "maxItems", "pattern") if is_hosted else ("title", "description")
    simplified = {}
    for key, value in schema.items():
        # A key whose value is a mapping is a property that happens to be named like a keyword.
        is_unwanted_keyword = key in unwanted and not isinstance(value, Mapping)
        if key != "$defs" and not is_unwanted_keyword:
            simplified[key] = _simplify_schema(value, definitions, is_hosted=is_hosted)
    return simplified


def _calculate_cost(endpoint: Endpoint, tokens_in: int, tokens_out: int) -> float:
    """Return a call's cost from the configured price, or else from those bundled with genai-prices, or else 0."""
    if endpoint.price:
        input_price, output_price = endpoint.price
        return (tokens_in * input_price + tokens_out * output_price) / 1e6
    from genai_prices import Usage, calc_price

    usage = Usage(input_tokens=tokens_in, output_tokens=tokens_out)
    try:
        return float(calc_price(usage, endpoint.model, provider_api_url=endpoint.base_url).total_price)
    except LookupError:
        return 0
