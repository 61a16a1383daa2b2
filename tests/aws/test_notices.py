"""EC2's interruption notices. moto has none, so the proxy gives them in the form of EC2's docs."""

from aws.moto_cloud import refusal
from aws.provider import prepared

SPOT = {"InstanceMarketOptions": {"MarketType": "spot"}}


def reply(name, *items):
    listed = "".join(f"<item>{item}</item>" for item in items)
    body = f"<{name}>{listed}</{name}>"
    return lambda call: (200, f"<{call.action}Response>{body}</{call.action}Response>")


def spot_request(instance_id, code):
    status = f"<code>{code}</code><updateTime>2030-01-01T00:00:00.000Z</updateTime>"
    return f"<instanceId>{instance_id}</instanceId><status>{status}</status>"


def event(instance_id, code, description="Degraded hardware"):
    fields = f"<code>{code}</code><description>{description}</description>"
    item = f"<item>{fields}<notBefore>2030-02-01T00:00:00.000Z</notBefore></item>"
    return f"<instanceId>{instance_id}</instanceId><eventsSet>{item}</eventsSet>"


def notices(provider):
    return {one["id"]: one["interruption"] for one in provider.list() if one["interruption"]}


def test_a_spot_instance_has_two_minutes_from_when_it_was_marked(proxy):
    provider = prepared(SPOT)
    provider.is_daemon = True
    marked, safe = provider.launch_ids(2)
    proxy.rules["DescribeSpotInstanceRequests"] = reply(
        "spotInstanceRequestSet",
        spot_request(marked, "marked-for-termination"),
        spot_request(safe, "fulfilled"),
        spot_request("i-of-another-cluster", "marked-for-stop"),
    )
    assert notices(provider) == {
        marked: "2030-01-01T00:02:00+00:00 EC2 reclaims this spot instance"
    }


def test_only_scheduled_events_that_will_stop_the_machine_count(proxy):
    provider = prepared()
    provider.is_daemon = True
    retired, maintained, done = provider.launch_ids(3)
    proxy.rules["DescribeInstanceStatus"] = reply(
        "instanceStatusSet",
        event(retired, "instance-retirement"),
        event(maintained, "system-maintenance"),
        event(done, "system-reboot", "[Completed] Scheduled reboot"),
    )
    expected = "2030-02-01T00:00:00+00:00 EC2 has scheduled its instance-retirement"
    assert notices(provider) == {retired: expected}
    assert proxy.sent("DescribeSpotInstanceRequests") == []


def test_a_role_that_may_not_read_notices_still_lists(proxy):
    provider = prepared(SPOT)
    provider.is_daemon = True
    provider.launch(1)
    for action in ("DescribeSpotInstanceRequests", "DescribeInstanceStatus"):
        proxy.rules[action] = lambda _: refusal("UnauthorizedOperation", 403)
    assert [one["interruption"] for one in provider.list()] == [None]
    assert len(proxy.sent("DescribeSpotInstanceRequests")) == 1
