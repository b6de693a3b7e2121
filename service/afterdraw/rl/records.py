"""An episode as a decision's input and output, and back."""

import io
from base64 import b64decode, b64encode
from collections.abc import Mapping, Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from PIL import Image

from afterdraw.rl.episodes import Episode

Env = gymnasium.Env[Any, Any]

_PNG = "data:image/png;base64,"
_FRAME_PIXELS = (320, 320)


def _to_png(image: Image.Image) -> str:
    image.save(file := io.BytesIO(), "PNG")
    return _PNG + b64encode(file.getvalue()).decode()


def frame_of(env: Env) -> str | None:
    """What a rater is shown of the environment now, if it was made with a `render_mode`."""
    if env.render_mode == "rgb_array":
        image = Image.fromarray(np.asarray(env.render(), np.uint8))
        image.thumbnail(_FRAME_PIXELS)
        return _to_png(image.quantize(64, Image.Quantize.FASTOCTREE))
    return str(env.render()) if env.render_mode == "ansi" else None


def _is_picture(space: spaces.Space[Any]) -> bool:
    return isinstance(space, spaces.Box) and space.dtype == np.uint8 and space.shape[2:] == (3,)


def _write(space: spaces.Space[Any], value: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return {str(key): _write(part, value[key]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return list(map(_write, space, value))
    return _to_png(Image.fromarray(value)) if _is_picture(space) else value


def _read(space: spaces.Space[Any], value: Any) -> Any:
    if isinstance(space, spaces.Dict):
        return {key: _read(part, value[str(key)]) for key, part in space.items()}
    if isinstance(space, spaces.Tuple):
        return tuple(map(_read, space, value))
    if isinstance(space, spaces.OneOf):
        return np.int64(value[0]), _read(space[value[0]], value[1])
    if isinstance(space, spaces.Sequence) and not space.stack:
        return tuple(_read(space.feature_space, part) for part in value)
    if isinstance(space, spaces.Sequence):
        return _read(space.stacked_feature_space, value)
    if isinstance(space, spaces.Graph):
        kinds = space.node_space.dtype, getattr(space.edge_space, "dtype", None), np.int32
        parts = zip(value, kinds, strict=True)
        return spaces.GraphInstance._make(x if x is None else np.array(x, k) for x, k in parts)
    if _is_picture(space) and isinstance(value, str):
        return np.array(Image.open(io.BytesIO(b64decode(value.removeprefix(_PNG)))))
    if isinstance(space, spaces.Box | spaces.MultiBinary | spaces.MultiDiscrete):
        return np.array(value, space.dtype)
    return value


def write_episode(env: Env, episode: Episode, frames: Sequence[str | None]) -> dict[str, Any]:
    """`frames` has one for each observation."""
    shown = [{"frame": frame} if frame else {} for frame in frames]
    seen = [{"observation": _write(env.observation_space, x)} for x in episode.observations]
    done = [{"action": _write(env.action_space, action)} for action in episode.actions]
    name = env.spec.id if env.spec else type(env.unwrapped).__name__
    steps = [a | b | c for a, b, c in zip(shown[1:], done, seen[1:], strict=True)]
    return {
        "input": {"environment": name, **shown[0], **seen[0]},
        "output": {"steps": steps, "terminated": episode.terminated},
    }


def read_episode(env: Env, row: Mapping[str, Any]) -> Episode | None:
    """From a task or a feed's row. None if it is erased, cut, or no episode."""
    try:
        steps = row["output"]["steps"]
        return Episode(
            [_read(env.observation_space, x["observation"]) for x in (row["input"], *steps)],
            [_read(env.action_space, step["action"]) for step in steps],
            row["output"]["terminated"],
        )
    except (LookupError, TypeError):
        return None
