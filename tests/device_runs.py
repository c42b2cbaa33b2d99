"""Runs a rendering test on another device, by giving every call that takes `device=` that default."""

import functools

import numpy as np

import shadecast as sc

DEVICES = ("cpu", "emulator", "cuda")


def copy_to_host(result):
    if isinstance(result, sc.Frame):
        frame = sc.Frame(**{name: np.asarray(getattr(result, name)) for name in result.outputs})
        frame.profile = result.profile
        return frame
    if isinstance(result, sc.ShadowMap):
        return sc.ShadowMap(np.asarray(result.depth), result._views, result.light, result.settings)
    return np.asarray(result)


def run_calls_on(device, monkeypatch):
    """Results come back as NumPy arrays. A call with `out=` or `device=` is left as it is."""

    def redirect(function):
        @functools.wraps(function)
        def call(*arguments, **options):
            if options.get("out") is not None or "device" in options:
                return function(*arguments, **options)
            return copy_to_host(function(*arguments, **options, device=device))

        return call

    for owner, name in (
        (sc, "render"),
        (sc, "shade"),
        (sc, "shadow_map"),
        (sc.lamp, "shadow"),
        (sc.Shader, "__call__"),
    ):
        monkeypatch.setattr(owner, name, redirect(getattr(owner, name)))
