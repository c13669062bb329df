import pytest

from stepwell_api.authentication import needs_tokens
from stepwell_api.cross_site import is_loopback
from stepwell_engine.errors import SetupError
from stepwell_engine.settings import SeedToken, read_seed_tokens, read_settings

SERVERS = {"STEPWELL_DATABASE_URL": "postgresql:///x", "STEPWELL_REDIS_URL": "unix:///x"}
SECRET = "0123456789abcdef" * 2


@pytest.fixture
def read(tmp_path):
    def read(text, encoding="utf-8"):
        (tmp_path / "tokens").write_bytes(text.encode(encoding))
        return read_seed_tokens({"STEPWELL_SEED_TOKENS_FILE": str(tmp_path / "tokens")})

    return read


@pytest.mark.parametrize(
    ("setting", "address", "is_on"),
    [
        ("", "127.0.0.1", False),
        ("", "::1", False),
        ("", "0.0.0.0", True),
        ("", "::", True),
        ("", "192.0.2.7", True),
        ("true", "127.0.0.1", True),
        ("false", "0.0.0.0", False),
    ],
)
def test_authentication_is_on_beyond_loopback_unless_set(setting, address, is_on):
    auth = read_settings(SERVERS | {"STEPWELL_AUTH": setting}).auth
    assert needs_tokens(auth, on_loopback=is_loopback(address)) is is_on


def test_a_misspelt_setting_is_not_taken_for_off():
    with pytest.raises(SetupError, match="STEPWELL_AUTH must be one of"):
        read_settings(SERVERS | {"STEPWELL_AUTH": "ture"})


@pytest.mark.parametrize(
    "text",
    [
        f"ci=deploy,read={SECRET}",
        f"\ufeff# For the build\r\n\r\nci=deploy,read={SECRET}\r\n",
        f"  ci = deploy, read = {SECRET}\t# until May\n  # old=admin={SECRET}x\n",
    ],
)
def test_a_seed_file_may_be_saved_or_spaced_in_any_way(read, text):
    assert read(text) == [SeedToken(label="ci", perms=("deploy", "read"), token=SECRET)]


def test_a_seed_token_may_name_a_person_groups_and_processes(read):
    line = f"=worker, subject:ana@example.com, group:a, group:b:c, process:refund={SECRET}"
    (seed,) = read(line)
    assert (seed.perms, seed.subject) == (("worker",), "ana@example.com")
    assert (seed.groups, seed.processes) == (("a", "b:c"), ("refund",))


@pytest.mark.parametrize("token", [f"{SECRET}==", f"a=b={SECRET}", f"{SECRET}#1", f"#{SECRET}"])
def test_a_seed_token_may_hold_the_signs_of_the_format(read, token):
    (seed,) = read(f"=read={token} # no label")
    assert (seed.label, seed.token) == (None, token)
    assert SECRET not in repr(seed)


@pytest.mark.parametrize(
    ("line", "fault"),
    [
        (SECRET, "label=perm,perm=token"),
        (f"ci={SECRET}", "label=perm,perm=token"),
        (f"ci={SECRET}=read", "must be one of"),
        (f"ci=={SECRET}", "must be one of"),
        (f"ci=group:a={SECRET}", "must be one of"),
        (f"ci=read,process:={SECRET}", "`process:` is empty"),
        (f"ci=read,subject:a,subject:b={SECRET}", "at most 1 of `subject:`"),
        (f"ci=read={SECRET[:31]}", "32 to 2000"),
        (f"ci=read={SECRET * 63}", "32 to 2000"),
        (f"ci=read={SECRET}\x00", "printable"),
        (f"{'x' * 256}=read={SECRET}", "the label is longer"),
        (f"ci=admin={SECRET}!", "line 2 has the same token"),
    ],
    ids=lambda value: value[:16],
)
def test_a_bad_line_is_named_by_its_number_alone(read, line, fault):
    with pytest.raises(SetupError, match=f"line 3: .*{fault}") as raised:
        read(f"# Tokens\nok=read={SECRET}!\n{line}\n")
    assert SECRET[:16] not in str(raised.value)


def test_a_seed_file_that_cannot_be_read_stops_the_start(read, tmp_path):
    with pytest.raises(SetupError, match="not UTF-8"):
        read(f"ci=read={SECRET}", encoding="utf-16")
    with pytest.raises(SetupError, match="No such file"):
        read_seed_tokens({"STEPWELL_SEED_TOKENS_FILE": str(tmp_path / "absent")})
