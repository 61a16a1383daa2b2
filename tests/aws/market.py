"""What moto lacks of EC2's catalogue: pages, prices, shortages and vCPU quotas."""

import fnmatch
import json
import zlib
from functools import cache
from urllib.parse import urlencode
from xml.etree import ElementTree

from aws.moto_cloud import REGION, Call, client, post_to_moto, refusal

ZONES = [f"{REGION}{letter}" for letter in "abc"]
# The actions that a catalogue is made from.
LOOKUPS = {
    "DescribeImages",
    "DescribeInstanceTypeOfferings",
    "DescribeInstanceTypes",
    "DescribeSpotPriceHistory",
    "DescribeSubnets",
    "GetProducts",
}
_ROUTE_TO_EC2 = {
    "Authorization": f"AWS4-HMAC-SHA256 Credential=a/20250101/{REGION}/ec2/aws4_request",
    "Content-Type": "application/x-www-form-urlencoded",
}


@cache
def instance_types():
    pages = client("ec2").get_paginator("describe_instance_types").paginate()
    return {one["InstanceType"]: one for one in pages.search("InstanceTypes[]")}


def cpus_of(name):
    return instance_types()[name]["VCpuInfo"]["DefaultVCpus"]


def _stray(text):
    """A fixed number from 0 to 1 for each text."""
    return zlib.crc32(text.encode()) % 1000 / 1000


def list_price(name):
    machine = instance_types()[name]
    gpus = sum(gpu["Count"] for gpu in machine.get("GpuInfo", {}).get("Gpus", []))
    price = 0.034 * cpus_of(name) + 0.004 * machine["MemoryInfo"]["SizeInMiB"] / 1024 + 0.4 * gpus
    return round(price * (1 + 0.1 * _stray(name.partition(".")[0])), 5)


def product(name, usd, market="OnDemand"):
    """An item of GetProducts' PriceList."""
    terms = {"OnDemand": {"a": {"priceDimensions": {"b": {"pricePerUnit": {"USD": usd}}}}}}
    attributes = {"instanceType": name, "marketoption": market}
    return json.dumps({"product": {"attributes": attributes}, "terms": terms})


@cache
def _items_in_moto(parameters, set_name):
    _, text = post_to_moto("/", urlencode(parameters), _ROUTE_TO_EC2)
    root = ElementTree.fromstring(text)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return [ElementTree.tostring(item, "unicode") for item in root.find(set_name)]


def _page(call, items, most):
    """The items of this call's page, and the token of the next."""
    size = int(call.parameters.get("MaxResults", most))
    assert size <= most
    start = int(call.parameters.get("NextToken") or 0)
    return items[start : start + size], str(start + size) if start + size < len(items) else None


def _xml_page(call, set_name, items, most):
    page, token = _page(call, items, most)
    body = f"<{set_name}>{''.join(page)}</{set_name}>"
    body += f"<nextToken>{token}</nextToken>" if token else ""
    return 200, f"<{call.action}Response>{body}</{call.action}Response>"


def _values(call, prefix):
    return [value for key, value in call.parameters.items() if key.startswith(prefix)]


class Market:
    """Takes over a proxy's rules. It names offerings by id, as in m5.large/us-west-2a/spot."""

    def __init__(self, proxy):
        self.sold_out = []
        self.spot_prices = {}
        # The vCPUs that may still be launched, by market.
        self.quota = {}
        self.refused, self.granted = [], []
        self._proxy = proxy
        # Slow the first time, and a price lookup would not wait for it.
        instance_types()
        self._launch = proxy.rules.get("RunInstances", Call.forward)
        proxy.rules |= {
            "DescribeInstanceTypes": self._listing("instanceTypeSet", 100),
            "DescribeInstanceTypeOfferings": self._listing("instanceTypeOfferingSet", 1000),
            "DescribeSpotPriceHistory": self._spot_history,
            "GetProducts": self._products,
            "RunInstances": self._run,
        }

    def lookups(self):
        return [call.action for call in self._proxy.calls if call.action in LOOKUPS]

    def spot_price(self, name, zone):
        usual = round(list_price(name) * (0.35 + 0.05 * _stray(name + zone)), 5)
        return self.spot_prices.get(f"{name}/{zone}/spot", usual)

    @staticmethod
    def _listing(set_name, most):
        def answer(call):
            if _values(call, "InstanceType."):
                return call.forward()
            paging = ("MaxResults", "NextToken")
            asked = tuple(pair for pair in call.parameters.items() if pair[0] not in paging)
            return _xml_page(call, set_name, _items_in_moto(asked, set_name), most)

        return answer

    def _spot_history(self, call):
        items = [
            f"<item><instanceType>{name}</instanceType><availabilityZone>{zone}</availabilityZone>"
            f"<spotPrice>{self.spot_price(name, zone)}</spotPrice>"
            "<timestamp>2025-01-01T00:00:00.000Z</timestamp></item>"
            for name in _values(call, "InstanceType.") or instance_types()
            for zone in _values(call, "Filter.1.Value.") or ZONES
        ]
        return _xml_page(call, "spotPriceHistorySet", items, 1000)

    def _products(self, call):
        wanted = {one["Field"]: one["Value"] for one in call.parameters["Filters"]}
        names = [name for name in instance_types() if wanted.get("instanceType", name) == name]
        page, token = _page(call, names, 100)
        reply = {"PriceList": [product(name, str(list_price(name))) for name in page]}
        return 200, json.dumps(reply | ({"NextToken": token} if token else {}))

    def _run(self, call):
        asked = call.parameters
        zone = asked.get("Placement.AvailabilityZone")
        for subnet in [value for key, value in asked.items() if key.endswith("SubnetId")]:
            [found] = client("ec2").describe_subnets(SubnetIds=[subnet])["Subnets"]
            zone = found["AvailabilityZone"]
        market = asked.get("InstanceMarketOptions.MarketType", "on_demand")
        offering = f"{asked['InstanceType']}/{zone}/{market}"
        cpus = cpus_of(asked["InstanceType"]) * int(asked["MaxCount"])
        if cpus > self.quota.get(market, cpus):
            self.refused.append(offering)
            return refusal(
                "MaxSpotInstanceCountExceeded" if market == "spot" else "VcpuLimitExceeded"
            )
        if any(fnmatch.fnmatch(offering, pattern) for pattern in self.sold_out):
            self.refused.append(offering)
            return refusal("InsufficientInstanceCapacity", 500)
        if market in self.quota:
            self.quota[market] -= cpus
        self.granted += [offering] * int(asked["MaxCount"])
        return self._launch(call)
