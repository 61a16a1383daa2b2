import os

import pytest


def pytest_sessionstart():
    if not os.environ.get("AUTOSCALER_SEALED"):
        pytest.exit("These tests start Ray and cloud SDKs. Run them with scripts/pytest.", 2)


def fail_if_skipped(report):
    """A test that did not run, or that is expected to fail, has shown nothing."""
    if report.skipped:
        # pytest does not count a failure that has this attribute.
        expected_failure = vars(report).pop("wasxfail", None)
        reason = report.longrepr[2] if expected_failure is None else f"xfail: {expected_failure}"
        report.outcome = "failed"
        report.longrepr = f"No test may be skipped. {reason}"
    return report


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport():
    return fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_make_collect_report():
    return fail_if_skipped((yield))
