"""Plans a model on one GPU, and simulates ever more traffic on it, through the shared library.

    python3 capacity.py [MODEL [DEVICE]]

It needs only the standard library, and libloadline.so.0 installed or in LD_LIBRARY_PATH.
"""

import json
import sys
from contextlib import ExitStack
from ctypes import CDLL, byref, c_void_p, create_string_buffer, string_at
from typing import Any

library = CDLL("libloadline.so.0")
libc = CDLL(None)


class LoadlineError(Exception):
    """A status other than LL_OK, with the library's sentence about its cause."""


def call(function: str, *arguments: object) -> None:
    """Calls a function that returns an ll_status, and whose last parameter is an ll_error."""
    error = create_string_buffer(1024)
    if library[function](*arguments, error) != 0:
        raise LoadlineError(error.value.decode(errors="replace"))


def ask(function: str, kind: str, flags: dict[str, object]) -> dict[str, Any]:
    """Calls a function that makes an ll_KIND from options, and returns that handle's JSON."""
    options, answer, text = c_void_p(), c_void_p(), c_void_p()
    with ExitStack() as cleanup:
        cleanup.callback(library.ll_options_destroy, options)
        cleanup.callback(library[f"ll_{kind}_destroy"], answer)
        cleanup.callback(libc.free, text)
        call("ll_options_create", byref(options))
        for name, value in flags.items():
            word = json.dumps(value) if isinstance(value, bool) else str(value)
            call("ll_options_set", options, name.replace("_", "-").encode(), word.encode())
        call(function, options, byref(answer))
        call(f"ll_{kind}_json", answer, byref(text))
        return dict(json.loads(string_at(text)))


def plan(**flags: object) -> dict[str, Any]:
    """What `loadline plan --json` prints."""
    return ask("ll_plan_create", "plan", flags)


def simulate(**flags: object) -> dict[str, Any]:
    """What `loadline sim --json` prints."""
    return ask("ll_simulate", "results", flags)


def main(model: str = "llama-3.1-8b", device: str = "h100-sxm") -> None:
    server = {"workload": model, "device": device, "max_model_len": "8K"}
    traffic = {"requests": 2000, "input_tokens": 1000, "output_tokens": 200}
    planned = plan(**server)
    print(f"{planned['verdict']}, with a KV pool of {planned['kv_pool_tokens']} tokens")
    for rate in (2**power for power in range(13)):
        result = simulate(**server, **traffic, rate=rate, db=":memory:")["results"][0]
        ending = ", overloaded" if result["overloaded"] else ""
        print(f"{rate:4} requests a second: p99 TTFT {result['ttft_ms']['p99']:8.1f} ms{ending}")
        if result["overloaded"]:
            break


if __name__ == "__main__":
    try:
        main(*sys.argv[1:3])
    except LoadlineError as error:
        sys.exit(str(error))
