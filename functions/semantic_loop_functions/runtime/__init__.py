"""What every function shares: its declaration, keys, limits, errors, logs and entry points."""

from semantic_loop.models.fields import MAX_BATCH
from semantic_loop_functions.runtime.declaration import Function, NoQuery, RawRequest, Schedule
from semantic_loop_functions.runtime.entry_points import entry_points

__all__ = ["MAX_BATCH", "Function", "NoQuery", "RawRequest", "Schedule", "entry_points"]
