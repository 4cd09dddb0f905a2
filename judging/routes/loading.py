"""Loads transformers models onto the best device there is."""

import functools
import os
from typing import Any

import torch
import transformers

from judging.errors import RouteUnavailable
from judging.routes.config import Route

os.environ.setdefault("USE_HUB_KERNELS", "NO")  # or a worker with a GPU would download compiled code and run it
transformers.logging.set_verbosity_error()
transformers.logging.disable_progress_bar()


@functools.cache
def device() -> Any:
    return torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")


def is_halved(route: Route) -> bool:
    """Whether to compute in bfloat16. It is about twice as fast where the hardware has it, and far slower where not."""
    if route.precision == "full":
        return False
    if device().type == "cuda":
        return bool(torch.cuda.is_bf16_supported(including_emulation=False))
    return device().type == "cpu" and bool(torch.cpu._is_avx512_bf16_supported())


def load_pretrained(
    route: Route, processor_class: str, model_class: str, dtype: Any = torch.float32
) -> tuple[Any, Any]:
    def read(**options: bool) -> tuple[Any, Any]:
        return (
            getattr(transformers, processor_class).from_pretrained(route.model, **options),
            getattr(transformers, model_class).from_pretrained(route.model, dtype=dtype, **options),
        )

    try:
        try:
            # The copy on disk first, so that a machine with no network does not wait for one.
            processor, model = read(local_files_only=True)
        except Exception:
            processor, model = read()
    except Exception as error:  # the hub's client raises its HTTP library's errors as well as OSError
        cause = str(error).strip().partition("\n")[0]
        raise RouteUnavailable(
            f"The model {route.model} could not be downloaded or loaded. Check that the worker can reach "
            f"huggingface.co, or copy the model to a folder and name that as the `model` of [{route.name}] in "
            f"routes.toml. Then retry. The cause: {cause}"
        ) from error
    return processor, model.to(device()).eval()
