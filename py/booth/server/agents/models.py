"""A real model: its name, the limit on its silence, and its failures in words without secrets."""

import asyncio
import logging
import os
import re
import traceback
from collections.abc import AsyncGenerator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import Any

from pydantic_ai import RunContext
from pydantic_ai.exceptions import ModelAPIError, ModelHTTPError, UsageLimitExceeded, UserError
from pydantic_ai.messages import ModelMessage, ModelResponse
from pydantic_ai.models import Model, ModelRequestParameters, StreamedResponse, infer_model
from pydantic_ai.models.wrapper import WrapperModel
from pydantic_ai.profiles.openai import OpenAIModelProfile
from pydantic_ai.providers import infer_provider_class
from pydantic_ai.settings import ModelSettings

from booth.server.errors import SetupError
from booth.server.limits import limits_from_environment
from booth.wire.finish_reasons import CUT_SHORT_CODES, CUT_SHORT_MESSAGES

logger = logging.getLogger("booth")

CHAT_PROFILE = OpenAIModelProfile(
    # By default, a stream that is cut short would pass for a whole answer.
    openai_chat_streaming_requires_finish_reason=True,
    # Several servers refuse a second one.
    openai_chat_supports_multiple_system_messages=False,
)
KEY_REFUSED = ("It refused the server's key.", "服务器的密钥被拒绝。")
HTTP_CAUSES = {
    400: (
        "It refused the request, perhaps for its length or an attachment.",
        "请求被拒绝，可能是内容过长或附件不受支持。",
    ),
    401: KEY_REFUSED,
    403: KEY_REFUSED,
    404: ("It has no model of that name.", "没有这个名称的模型。"),
    429: ("Its rate limit or quota is used up.", "已超出速率限制或配额。"),
}
LOOKS_PER_SILENCE = 20


class RunFailure(Exception):
    """Ends a run, in words that are fit for the visitor. `code` becomes the RUN_ERROR's."""

    def __init__(self, message: str, code: str) -> None:
        super().__init__(message)
        self.code = code


class ModelSilent(Exception):
    def __init__(self, seconds: float) -> None:
        super().__init__(f"The model sent nothing for {seconds:g} seconds.")
        self.seconds = seconds


def open_model(name: str, silence_seconds: float | None = None) -> Model:
    """Raises a SetupError that names the cause if the model cannot be used."""
    try:
        from pydantic_ai.models.openai import OpenAIChatModel  # slow to import

        model = infer_model(_qualified(name))
    except (UserError, ImportError) as error:
        raise SetupError(f"Cannot use the model {name}: {error}") from None
    if isinstance(model, OpenAIChatModel) and model.provider:
        model = type(model)(model.model_name, provider=model.provider, profile=CHAT_PROFILE)
    return CheckedModel(model, silence_seconds or limits_from_environment().model_silence_seconds)


def _qualified(name: str) -> str:
    """Compatible endpoints speak chat completions, and their names may hold a colon: qwen3:8b."""
    if "OPENAI_BASE_URL" in os.environ:
        name = name.removeprefix("openai:")
    try:
        infer_provider_class(name.rpartition(":")[0].partition(":")[0])
    except ValueError:
        if ":" not in name or "OPENAI_BASE_URL" in os.environ:
            return f"openai-chat:{name}"
    return name


class CheckedModel(WrapperModel):
    """Raises if an answer stalls or is cut short, which is before any of its calls can run."""

    def __init__(self, wrapped: Model, silence_seconds: float | None = None) -> None:
        super().__init__(wrapped)
        self._seconds = silence_seconds

    async def request(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
    ) -> ModelResponse:
        async with self._in_time():
            response = await super().request(messages, model_settings, model_request_parameters)
        _check_ending(response)
        return response

    @asynccontextmanager
    async def request_stream(
        self,
        messages: list[ModelMessage],
        model_settings: ModelSettings | None,
        model_request_parameters: ModelRequestParameters,
        run_context: RunContext[Any] | None = None,
    ) -> AsyncGenerator[StreamedResponse]:
        opening = super().request_stream(
            messages, model_settings, model_request_parameters, run_context
        )
        async with AsyncExitStack() as stack:
            async with self._in_time():
                stream = await stack.enter_async_context(opening)
            if self._seconds:
                await stack.enter_async_context(_watching(stream, self._seconds))
            yield stream
        _check_ending(stream.get())

    @asynccontextmanager
    async def _in_time(self) -> AsyncGenerator[None]:
        try:
            async with asyncio.timeout(self._seconds) as timeout:
                yield
        except TimeoutError:
            if self._seconds and timeout.expired():
                raise ModelSilent(self._seconds) from None
            raise


@asynccontextmanager
async def _watching(stream: StreamedResponse, seconds: float) -> AsyncGenerator[None]:
    """Looks at the answer itself, since keep-alive comments would defeat a timeout on reads."""
    quiet_looks = 0

    async def watch() -> None:
        nonlocal quiet_looks
        seen = stream.get().parts
        while quiet_looks < LOOKS_PER_SILENCE:
            await asyncio.sleep(seconds / LOOKS_PER_SILENCE)
            before, seen = seen, stream.get().parts
            quiet_looks = quiet_looks + 1 if seen == before else 0
        await stream.cancel()

    watcher = asyncio.create_task(watch())
    try:
        yield
    finally:
        watcher.cancel()
        if quiet_looks == LOOKS_PER_SILENCE:  # in place of any error that cancelling caused
            raise ModelSilent(seconds) from None


def _check_ending(response: ModelResponse) -> None:
    # Pydantic AI has no finish reason of its own for some of the providers'.
    reason = response.finish_reason or (response.provider_details or {}).get("finish_reason")
    if code := CUT_SHORT_CODES.get(str(reason)):
        raise RunFailure(CUT_SHORT_MESSAGES[code], code)


def explain(error: Exception, language: str = "en") -> RunFailure:
    """A provider's own words go to the log alone: they may quote the key, whole or in part."""
    if isinstance(error, RunFailure):
        return error
    is_expected = isinstance(error, ModelAPIError | ModelSilent)
    details = str(error) if is_expected else "".join(traceback.format_exception(error))
    logger.warning("A run failed: %s", redact(details))
    english, chinese = _wording(error)
    return RunFailure(chinese if language == "zh" else english, "model_error")


def _wording(error: Exception) -> tuple[str, str]:
    if isinstance(error, ModelSilent):
        return str(error), f"模型在 {error.seconds:g} 秒内没有任何输出。"
    if isinstance(error, ModelHTTPError):
        status = error.status_code
        english, chinese = HTTP_CAUSES.get(status, ("Try again later.", "请稍后再试。"))
        return (
            f"The model provider answered {status}. {english}",
            f"模型服务返回 {status}。{chinese}",
        )
    if isinstance(error, UserError | NotImplementedError | UsageLimitExceeded):
        cause = redact(str(error))[:300]  # Pydantic AI's words, not a provider's
        return f"The model cannot do this: {cause}", f"模型无法处理：{cause}"
    if isinstance(error, ModelAPIError):
        return (
            "The connection to the model provider failed or was cut.",
            "与模型服务的连接失败或中断。",
        )
    return "The run failed. The server's log has the cause.", "运行失败，原因见服务器日志。"


def redact(text: str) -> str:
    for name, value in os.environ.items():
        if len(value) >= 8 and re.search("KEY|TOKEN|SECRET|PASSWORD", name, re.I):
            text = text.replace(value, f"${name}")
    return text
