"""Which addresses a fetch may connect to."""

from collections.abc import Iterator, Sequence
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network

from stepwell_engine.errors import SetupError

Address = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

ALLOW = "STEPWELL_EGRESS_ALLOW"
DENY = "STEPWELL_EGRESS_DENY"

# Clouds hand out a machine's credentials there.
_LINK_LOCAL = (IPv4Network("169.254.0.0/16"), IPv6Network("fe80::/10"))
_EC2_SERVICES = IPv6Network("fd00:ec2::/32")
_MAPPED = IPv6Network("::ffff:0:0/96")
# IPv4-compatible, IPv4-translated, and NAT64's well-known and local prefixes.
_ENDING_IN_IPV4 = tuple(
    map(IPv6Network, ("::/96", "::ffff:0:0:0/96", "64:ff9b::/96", "64:ff9b:1::/48"))
)
_ISATAP_MARKS = (b"\x00\x00\x5e\xfe", b"\x02\x00\x5e\xfe")
_LOOPBACK: dict[int, Address] = {4: IPv4Address("127.0.0.1"), 6: IPv6Address("::1")}


class EgressPolicy:
    """The narrowest network that holds an address decides. An address in none is allowed."""

    def __init__(self, *, allow: Sequence[Network] = (), deny: Sequence[Network] = ()) -> None:
        _check(allow, deny)
        self.has_deny_list = bool(deny)
        refusals: dict[Network, str | None] = {}
        for network in _LINK_LOCAL:
            refusals[network] = f"the address is link-local, and {ALLOW} makes no exception for it"
        refusals[_EC2_SERVICES] = (
            f"the address is in {_EC2_SERVICES}, where AWS serves credentials, "
            f"and {ALLOW} makes no exception for it"
        )
        for network in deny:
            refusals[network] = f"the address is in {network}, which {DENY} refuses"
        for network in allow:
            refusals[network] = None
        self._narrowest_first = sorted(refusals.items(), key=lambda rule: -rule[0].prefixlen)

    def refusal(self, address: Address) -> str | None:
        """Return the reason not to connect to an address, or None if it is allowed."""
        for destination in _destinations(address):
            for network, refusal in self._narrowest_first:
                if destination in network:
                    if refusal:
                        return refusal
                    break
        return None


def _destinations(address: Address) -> Iterator[Address]:
    """Return every address that a connection to this one may reach."""
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address
    if int(address) == 0:
        # The system takes 0.0.0.0 and :: for this machine.
        address = _LOOPBACK[address.version]
    yield address
    if isinstance(address, IPv6Address) and not address.is_loopback:
        if address.packed[8:12] in _ISATAP_MARKS or any(address in n for n in _ENDING_IN_IPV4):
            yield IPv4Address(address.packed[12:])
        if address.sixtofour:
            yield address.sixtofour
        yield from address.teredo or ()


def _check(allow: Sequence[Network], deny: Sequence[Network]) -> None:
    """Refuse entries that would have no effect, since their author relies on them."""
    for name, networks in ((ALLOW, allow), (DENY, deny)):
        for network in networks:
            if _is_within(network, _MAPPED):
                raise SetupError(f"{name}: write {network} as IPv4, which covers its mapped form.")
    for network in allow:
        if network in deny:
            raise SetupError(f"{network} is in both {ALLOW} and {DENY}. Take it out of one.")
        if not any(_is_within(network, denied) for denied in (*deny, *_LINK_LOCAL, _EC2_SERVICES)):
            raise SetupError(
                f"{ALLOW} lists exceptions, but {network} is not inside a denied network. "
                f"To allow nothing else, add 0.0.0.0/0,::/0 to {DENY}."
            )


def _is_within(inner: Network, outer: Network) -> bool:
    return inner.network_address in outer and inner.prefixlen >= outer.prefixlen
