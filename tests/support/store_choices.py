"""Running a test on fewer stores than all three."""

import pytest

without_rest = pytest.mark.parametrize("store", ["memory", "psycopg"], indirect=True)
"""For a test whose SQL functions another test already calls through Supabase's REST layer."""
