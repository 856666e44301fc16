"""With FIRSTK_NO_SKIPS set, a skipped test counts as failed."""

import os

import pytest


def fail_if_skipped(report):
    if report.skipped and os.environ.get("FIRSTK_NO_SKIPS"):
        report.outcome = "failed"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
