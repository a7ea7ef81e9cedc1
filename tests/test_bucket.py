"""Stores in a bucket, on a real S3 server on loopback."""

import http.server
import json
import math
import os
import pickle
import shlex
import shutil
import signal
import subprocess
import sys
import threading
import uuid
from contextlib import contextmanager
from pathlib import Path

import kill_test
import pytest
import xarray as xr
from conftest import contents
from s3_server import BUCKET, READER, WRITER, free_ports, seaweedfs

import mdsflow
from mdsflow.store import bucket, s3_client
from mdsflow.store.backend import AccessError
from mdsflow.store.finding import store_at
from mdsflow.store.publishing import open_zarr, publish

QUICK = "--dimensions", "1-2", "--starts", "4", "--no-select", "--json"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("weed"):
        pytest.skip("SeaweedFS is absent: there is no `weed` on the PATH")
    with seaweedfs(tmp_path_factory.mktemp("seaweedfs")) as server:
        yield server


@pytest.fixture
def url(server, monkeypatch):
    """An empty place in the bucket."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in server.environment.items():
        monkeypatch.setenv(name, value)
    return f"s3://{BUCKET}/a study+é/{uuid.uuid4().hex}"


@pytest.fixture
def s3(cli, url, matrix):
    """The command line, on a store in the bucket."""
    return lambda *arguments: cli(*arguments, "--store", url)


def copy_in(folder, url, but=None):
    backend = store_at(url).backend
    files = {path.relative_to(folder).as_posix(): content for path, content in contents(folder).items()}
    backend.each(lambda key: backend.create(key, files[key]), [key for key in files if not (but and key.endswith(but))])


def keys(url, folder):
    return [file.key for file in store_at(url).backend.list(folder, deep=True)]


@contextmanager
def mock_server(status, body):
    """Answer every request alike, and yield the address and the requests' headers."""
    seen = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            seen.append(self.headers)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

        do_PUT = do_GET

        def log_message(self, *_):
            pass

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as mock:
        threading.Thread(target=mock.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{mock.server_port}", seen
        mock.shutdown()


def test_every_command_works_in_a_bucket(s3, cli, hurried, url):
    local = cli("run", "m.csv", *QUICK, "--store", "local").json
    assert [s3("run", "m.csv", *QUICK, "--shard", f"{part}/2").json["fits_computed"] for part in (1, 2)] == [4, 4]
    assert s3("plan", "m.csv", *QUICK).json["fits_present"] == 8
    line = s3("run", "m.csv", *QUICK).json
    assert (line["result"], line["fits_computed"]) == (f"{url}/runs/{local['id']}/result.zarr", 0)
    for reference in "m", line["id"][:6], line["result"], line["result"] + "/", line["report"]:
        assert s3("show", reference, "--json").json["id"] == line["id"]
    for command in ["report", "m"], ["export", "m", "out"], ["diff", "m", local["result"]], ["plan", "m.csv"]:
        assert s3(*command).status == 0, command

    assert s3("place", "m", "m.csv", "--dimensions", "2").status == 0
    expected = xr.open_zarr(local["result"])
    xr.testing.assert_identical(pickle.loads(pickle.dumps(mdsflow.open_run("m", store=url))), expected)
    code = "import sys, xarray; xarray.testing.assert_identical(*map(xarray.open_zarr, sys.argv[1:]))"
    subprocess.run([sys.executable, "-c", code, line["result"], local["result"]], check=True)

    assert s3("repeat", "m", "--starts", "5", "--json").json["fits_computed"] == 2
    assert cli("repeat", local["result"], "--into", f"{url}/more", "--json").json["result"].startswith(f"{url}/more/")
    assert [row["names"] for row in s3("runs", "--json").lines] == [[], ["m"]]
    assert s3("clean", "--superseded", "--delete").status == s3("verify").status == 0
    assert not keys(url, f"runs/{line['id']}")
    assert not Path("results").exists()
    assert not Path("s3:").exists()


def test_a_batch_from_yaml_and_no_secret_in_what_it_writes(cli, matrix, url):
    Path("study").mkdir()
    settings = {"input": "../m.csv", "store": url + "/", "model": ["ratio", "ordinal"], "select": False, "starts": 2}
    Path("study/e.yaml").write_text(json.dumps(settings, ensure_ascii=False), encoding="utf-8")
    batch = mdsflow.run("study/e.yaml", dimensions=2)
    xr.testing.assert_equal(mdsflow.open_runs(store=url).stress.sortby("run"), batch.stress.sortby("run"))
    assert mdsflow.best(batch.isel(run=0), 2).shape == (16, 2)
    backend = store_at(url).backend
    for key in keys(url, "runs") + keys(url, "reports") + keys(url, "batches"):
        with backend.read(key) as file:
            content = file.read()
        assert not any(secret.encode() in content for secret in WRITER)
    assert store_at(url).cluster_folder() == Path("mdsflow-cluster")


def test_a_copied_store_opens(s3, cli, url):
    local = cli("run", "m.csv", *QUICK).json
    copy_in("results", url)
    line = s3("run", "m.csv", *QUICK).json
    assert (line["id"], line["fits_computed"], s3("verify").status) == (local["id"], 0, 0)


@pytest.mark.parametrize("lost", ["checksums.json", "stress/c/0/0"])
def test_a_partly_copied_store_is_refused(s3, cli, url, lost):
    local = cli("run", "m.csv", *QUICK).json
    copy_in("results", url, but=lost)
    for command in ["show", "m"], ["run", "m.csv", *QUICK], ["verify"]:
        done = s3(*command)
        assert (done.status, "copy it again" in done.err) == (1, True), command
    assert s3("clean", "--json").json["items"] == []
    store_at(url).backend.delete(f"runs/{local['id']}")
    assert s3("run", "m.csv", *QUICK).json["fits_reused"] == 8
    assert s3("verify").status == 0


class Killed(BaseException):
    pass


@contextmanager
def killed_at(monkeypatch, method, ending):
    """Stop when the bucket is about to do something to a key."""
    original = getattr(bucket.Bucket, method)

    def step(self, key, *arguments, **keywords):
        if key.endswith(ending):
            raise Killed
        return original(self, key, *arguments, **keywords)

    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(bucket.Bucket, method, step)
        yield


def offer(store, number):
    """Publish a run whose bits, record and files depend on a number. Zarr stores no chunk of NaN."""
    result = xr.Dataset({"stress": ("start", [float(number)]), "gap": ("start", [math.nan if number else 1.0])})
    return publish(store.run("0" * 16), result, {"publisher": number})


def assert_unmixed(store):
    (run,) = store.runs()
    number, result = run.record()["publisher"], open_zarr(run)
    assert not run.faulty_files(math.inf)
    assert (result.stress.item(), result.gap.isnull().item()) == (number, number > 0)
    return number


@pytest.mark.parametrize("ending", ["stress/c/0", "checksums.json"])
def test_a_killed_publishers_remains_are_invisible_and_harmless(s3, url, monkeypatch, ending):
    store = store_at(url)
    store.create()
    with killed_at(monkeypatch, "create", ending):
        offer(store, 0)
    assert (s3("runs", "--json").out, s3("verify").status, s3("show", "0000").status) == ("", 0, 2)
    (item,) = s3("clean", "--json").json["items"]
    assert (item["path"], item["why"]) == (f"{url}/runs/{'0' * 16}", "left by a killed run")

    on_disk = store_at("copy")
    for key in keys(url, "runs"):
        with store.backend.read(key) as file:
            on_disk.backend.create(key, file.read())
    for place in store, on_disk:
        assert not offer(place, 1)
        assert assert_unmixed(place) == 0
        assert not place.has(place.run("0" * 16).staged_key)


def test_a_killed_clean_leaves_nothing_that_shows_or_mixes(url, monkeypatch):
    store = store_at(url)
    offer(store, 0)
    with killed_at(monkeypatch, "_delete_file", "gap/c/0"):
        store.run("0" * 16).delete()
    assert not store.runs()
    assert offer(store, 1)
    assert assert_unmixed(store) == 1


@pytest.mark.filterwarnings("ignore:Consolidated metadata")  # threads undo each other's filters
def test_publishers_with_other_bits_all_succeed(url):
    for attempt in range(4):
        store = store_at(f"{url}/{attempt}")
        firsts = store.backend.each(lambda number, store=store: offer(store, number), range(4))
        assert not offer(store, 9)
        assert [number for number, is_first in enumerate(firsts) if is_first] in ([assert_unmixed(store)], [])
        assert not store.has(store.run("0" * 16).staged_key)


def test_clean_spares_a_publisher_and_later_lists_its_archive(s3, url, monkeypatch):
    create, cleanings = bucket.Bucket.create, []

    def clean_first(self, key, *arguments, **keywords):
        if key.endswith("checksums.json"):
            cleanings.append(s3("clean", "--superseded", "--checkpoints", "--delete", "--json").json["items"])
        return create(self, key, *arguments, **keywords)

    with killed_at(monkeypatch, "delete", ".zip"), monkeypatch.context() as patch:
        patch.setattr(bucket.Bucket, "create", clean_first)
        s3("run", "m.csv", *QUICK)
    assert cleanings == [[]]
    (item,) = s3("clean", "--delete", "--json").json["items"]
    assert item["path"].endswith(".partial-run.zip")
    assert s3("verify", "--json").json["fits_rescored"] == 8


def test_two_runs_at_once(s3, url):
    command = [sys.executable, "-m", "mdsflow", "run", "m.csv", *QUICK, "--store", url, "--name"]
    racers = [subprocess.Popen([*command, name], stdout=subprocess.DEVNULL) for name in "ab"]
    assert [racer.wait() for racer in racers] == [0, 0]
    assert (s3("runs", "--json").json["names"], s3("verify").status) == (["a", "b"], 0)


@pytest.mark.slow
def test_kills_at_random_moments(url, tmp_path):
    found = kill_test.kill_repeatedly(tmp_path, kills=2, starts=30, stores=url)
    assert (found["identical"], found["saved fits lost"], found["fits saved"] > 0) == (2, 0, True)


def test_a_long_listing_an_empty_file_and_a_file_in_parts(url, monkeypatch):
    backend = store_at(url).backend
    names = [f"many/{number:04}" for number in range(1010)]
    backend.each(lambda key: backend.create(key, b""), names)
    assert keys(url, "many") == [entry.key for entry in backend.list("many")] == names
    assert (backend.has(names[0]), backend.has("many/absent")) == (True, False)

    monkeypatch.setattr(bucket, "_PART", 5 << 20)
    content = bytes(range(251)) * 45_000
    assert [backend.create("large", lambda file, end=end: file.write(content + end)) for end in (b"", b"!")] == [1, 0]
    with backend.read("large") as file:
        assert file.read() == content


def test_a_fault_of_the_network_is_neither_damage_nor_absence(s3, url, monkeypatch):
    s3("run", "m.csv", *QUICK)
    result, before, read = mdsflow.open_run("m", store=url), keys(url, "fits"), bucket.Bucket.read

    def failing(self, key):
        if key.startswith("fits/") or "/stress/c/" in key:
            raise AccessError("the server closed the connection.")
        return read(self, key)

    monkeypatch.setattr(bucket.Bucket, "read", failing)
    for command in ["clean", "--delete"], ["verify"], ["run", "m.csv", *QUICK], ["run", "m.csv", "--starts", 5]:
        done = s3(*command)
        assert (done.status, done.err.endswith("Error: the server closed the connection.\n")) == (1, True), command
    assert keys(url, "fits") == before
    with pytest.raises(AccessError):
        result.stress.load()


def test_a_server_that_stops_ends_the_run(s3, server, monkeypatch):
    monkeypatch.setattr(s3_client, "_SILENCE", 1)
    monkeypatch.setattr(s3_client, "_ATTEMPTS", 1)
    s3_client.forget_client()
    monkeypatch.setattr("mdsflow.api.execution.start_building", lambda: server.process.send_signal(signal.SIGSTOP))
    try:
        done = s3("run", "m.csv", *QUICK)
    finally:
        server.process.send_signal(signal.SIGCONT)
        s3_client.forget_client()
    assert (done.status, "does not answer" in done.err) == (1, True), done.err


@pytest.mark.parametrize(
    ("variables", "cause"),
    [
        ({"AWS_SECRET_ACCESS_KEY": "a-wrong-secret"}, "denied access (SignatureDoesNotMatch)"),
        ({"AWS_ACCESS_KEY_ID": READER[0], "AWS_SECRET_ACCESS_KEY": READER[1]}, "denied access (AccessDenied)"),
        ({"AWS_SESSION_TOKEN": "secret\nsecret"}, "no request could be made"),
        ({"AWS_ENDPOINT_URL": "http://me:secret@127.0.0.1:{closed}"}, "the connection to the server 127.0.0.1:"),
        ({"AWS_ENDPOINT_URL": "secret, and no address"}, "AWS_ENDPOINT_URL starts with"),
        ({"AWS_PROFILE": "nobody"}, "(nobody) could not be found"),
    ],
)
def test_a_refusal_names_its_cause_and_no_secret(s3, monkeypatch, variables, cause):
    monkeypatch.setattr(s3_client, "_ATTEMPTS", 1)
    for name, value in variables.items():
        monkeypatch.setenv(name, value.format(closed=free_ports(1)[0]))
    done = s3("run", "m.csv", *QUICK)
    assert (done.status, cause in done.err, "secret" in done.err) == (1, True, False), done.err


def test_an_absent_bucket_and_absent_credentials(cli, url, monkeypatch):
    assert "no such bucket" in cli("runs", "--store", "s3://absent/x").err
    with mock_server(404, "") as (metadata, _):
        monkeypatch.setenv("AWS_EC2_METADATA_SERVICE_ENDPOINT", metadata)
        monkeypatch.delenv("AWS_ACCESS_KEY_ID")
        monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
        done = cli("runs", "--store", url)
    assert (done.status, "no complete credentials" in done.err) == (1, True)


@pytest.mark.parametrize("variable", ["AWS_REGION", "AWS_DEFAULT_REGION"])
def test_a_profile_its_token_and_the_region_sign_the_requests(cli, url, monkeypatch, variable):
    Path("credentials").write_text("[lab]\naws_access_key_id=LAB\naws_secret_access_key=x\naws_session_token=secret\n")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    with mock_server(400, "<Error><Code>ExpiredToken</Code><Message>secret</Message></Error>") as (endpoint, seen):
        variables = {"AWS_PROFILE": "lab", "AWS_SHARED_CREDENTIALS_FILE": "credentials", "AWS_ENDPOINT_URL": endpoint}
        for name, value in (variables | {variable: "eu-north-1"}).items():
            monkeypatch.setenv(name, value)
        done = cli("runs", "--store", url)
    assert (done.status, "denied access (ExpiredToken)" in done.err, "secret" in done.err) == (1, True, False)
    assert seen[0]["X-Amz-Security-Token"] == "secret"
    assert "Credential=LAB/" in seen[0]["Authorization"]
    assert "/eu-north-1/s3/" in seen[0]["Authorization"]


@pytest.mark.parametrize("typed", ["s3://me:secret@bucket/x", "s3://me:secret/a@b", "s3://bucket/x?Signature=secret"])
@pytest.mark.parametrize("command", ["run m.csv --store", "runs --store", "show", "repeat m --into"])
def test_a_secret_in_an_address_is_refused_and_not_shown(cli, matrix, url, command, typed):
    done = cli(*command.split(), typed)
    assert (done.status, "with no key" in done.err, "secret" in done.err) == (2, True, False), done.err


@pytest.mark.parametrize("command", ["run", "run m.csv --export", "run m.csv --metadata", "init", "export m"])
def test_only_a_store_can_be_in_a_bucket(cli, matrix, url, command):
    done = cli(*command.split(), url)
    assert (done.status, "is not supported" in done.err) == (2, True)


def test_without_the_extra(cli, url, monkeypatch):
    monkeypatch.setitem(sys.modules, "botocore", None)
    done = cli("runs", "--store", url)
    assert (done.status, "mdsflow[s3]" in done.err) == (2, True)


def test_a_run_says_how_to_read_its_report_outside_the_bucket(cli, matrix, url):
    done = cli("run", "m.csv", "--store", url, "--dimensions", "2", "--starts", "2", "--no-select")
    command = shlex.split(done.out.partition("To read it here: mdsflow ")[2])
    assert cli(*command).status == 0
    assert "<html" in Path(command[-1]).read_text("utf-8")
