"""The client's methods for tokens."""

from collections.abc import Iterable

from stepwell_client.client.base import BaseClient, as_list, given, segment
from stepwell_client.records import NewToken, Token
from stepwell_client.replies import UnpagedListing, convert, record


class TokenMethods(BaseClient):
    def create_token(
        self,
        perms: Iterable[str],
        *,
        label: str | None = None,
        subject: str | None = None,
        groups: Iterable[str] | None = None,
        processes: Iterable[str] | None = None,
        expires_in_ms: int | None = None,
    ) -> NewToken:
        """Make a bearer token. Its secret is shown only here."""
        body = given(
            perms=as_list(perms, "perms"),
            label=label,
            subject=subject,
            groups=None if groups is None else as_list(groups, "groups"),
            processes=None if processes is None else as_list(processes, "processes"),
            expires_in_ms=expires_in_ms,
        )
        return record(self._transport.write("POST", "/tokens", body), NewToken)

    def list_tokens(self) -> list[Token]:
        """Every token, revoked or not, newest first."""
        listing = convert(self._transport.read("/tokens", {}), UnpagedListing)
        return [record(item, Token) for item in listing.items]

    def revoke_token(self, token_id: str) -> None:
        """Refuse the token from the next request on."""
        self._transport.write("DELETE", f"/tokens/{segment(token_id)}", {})
