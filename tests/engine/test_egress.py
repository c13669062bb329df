"""The policy as a pure function. Nothing here resolves a name or opens a socket."""

from ipaddress import ip_address

import pytest

from stepwell_engine.errors import SetupError
from stepwell_engine.settings import read_settings

SERVERS = {"STEPWELL_DATABASE_URL": "postgresql:///x", "STEPWELL_REDIS_URL": "unix:///x"}
EVERYTHING = "0.0.0.0/0,::/0"


def policy(*, allow="", deny=""):
    lists = {"STEPWELL_EGRESS_ALLOW": allow, "STEPWELL_EGRESS_DENY": deny}
    return read_settings(SERVERS | lists).egress


def allowed(egress, *addresses):
    return [address for address in addresses if egress.refusal(ip_address(address)) is None]


@pytest.mark.parametrize(
    "address",
    [
        "169.254.0.0",
        "169.254.255.255",
        "fe80::1",
        "fe80::1%eth0",
        "febf::1",
        "::ffff:169.254.1.2",
        "::169.254.1.2",
        "::ffff:0:169.254.1.2",
        "64:ff9b::169.254.1.2",
        "64:ff9b:1::169.254.1.2",
        "2002:a9fe:102::1",
        "2001:0:c000:201::5601:fefd",
        "2001:db8::5efe:169.254.1.2",
        "2001:db8::200:5efe:169.254.1.2",
    ],
)
def test_link_local_addresses_are_refused_by_default_in_every_form(address):
    assert "link-local, and STEPWELL_EGRESS_ALLOW" in policy().refusal(ip_address(address))


def test_the_credential_addresses_of_aws_are_refused_unless_allowed():
    inside, outside = ["fd00:ec2::254", "fd00:ec2::23", "fd00:ec2:ffff::1"], ["fd00:ec3::1"]
    assert allowed(policy(), *inside, *outside) == outside
    assert allowed(policy(deny=EVERYTHING, allow="fc00::/7"), *inside, *outside) == outside
    assert allowed(policy(allow="fd00:ec2::23"), *inside) == ["fd00:ec2::23"]


def test_other_addresses_are_allowed_by_default():
    others = ["169.253.255.255", "169.255.0.0", "127.0.0.1", "10.0.0.1", "::1", "fec0::1"]
    others += ["::ffff:192.0.2.1", "64:ff9b::192.0.2.1", "2001:db8::169.254.1.2"]
    assert allowed(policy(), *others) == others


def test_the_narrowest_network_decides():
    egress = policy(deny="10.0.0.0/8, 10.1.2.3", allow="10.1.0.0/16")
    tried = ["10.0.0.1", "10.1.0.1", "10.1.2.3", "192.0.2.1"]
    assert allowed(egress, *tried) == ["10.1.0.1", "192.0.2.1"]
    assert "10.0.0.0/8, which STEPWELL_EGRESS_DENY" in egress.refusal(ip_address("10.0.0.1"))


def test_denying_everything_leaves_only_the_allowed_list():
    egress = policy(deny=EVERYTHING, allow="192.0.2.0/24 2001:db8::/32,::1,")
    listed = ["192.0.2.1", "::ffff:192.0.2.1", "2001:db8::1", "::1"]
    assert allowed(egress, *listed, "198.51.100.1", "fd00::1", "2002:c000:201::1") == listed


def test_only_a_link_local_entry_opens_a_link_local_address():
    tried = ["169.254.1.2", "169.254.1.3"]
    assert allowed(policy(deny=EVERYTHING, allow="128.0.0.0/1"), *tried) == []
    assert allowed(policy(allow="169.254.1.2"), *tried) == ["169.254.1.2"]
    assert allowed(policy(allow="169.254.0.0/16"), *tried) == tried


def test_denying_loopback_covers_the_other_addresses_that_reach_it():
    tried = ["0.0.0.0", "::", "::ffff:0.0.0.0", "::ffff:127.0.0.1"]
    assert allowed(policy(deny="127.0.0.0/8,::1"), *tried) == []


@pytest.mark.parametrize(
    ("lists", "fault"),
    [
        ({"deny": "bank.example"}, "STEPWELL_EGRESS_DENY must list networks.*bank.example"),
        ({"allow": "10.0.0.0/33"}, "STEPWELL_EGRESS_ALLOW must list networks"),
        ({"deny": "10.0.0.1/8"}, "10.0.0.1/8 has host bits set"),
        ({"deny": "::ffff:10.0.0.0/104"}, "as IPv4"),
        ({"deny": "10.0.0.0/8", "allow": "10.0.0.0/8"}, "in both"),
        ({"allow": "10.0.0.0/8"}, "To allow nothing else, add 0.0.0.0/0,::/0"),
        ({"allow": "10.0.0.0/8", "deny": "10.0.0.0/16,::/0"}, "not inside a denied network"),
    ],
)
def test_a_list_that_is_malformed_or_would_do_nothing_stops_the_start(lists, fault):
    with pytest.raises(SetupError, match=fault):
        policy(**lists)
