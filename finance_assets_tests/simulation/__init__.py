import pytest

pytest.register_assert_rewrite("finance_assets_tests.simulation.checks")
