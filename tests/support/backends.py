"""Running a scenario on each implementation of the store, without repeating it by transport."""

import pytest

on_each_backend = pytest.mark.parametrize("store", ["memory", "psycopg"], indirect=True)
"""For a test whose database functions a contract test already calls through Supabase."""
