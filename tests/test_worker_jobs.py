"""Worker jobs, with shell scripts in place of the schedulers' commands. `pipeline/check.sh` has a real SLURM."""

import json
import os
import re
import shlex
from pathlib import Path

import pytest

from mdsflow.core import limits
from mdsflow.runtime import worker_jobs
from mdsflow.runtime.threads import local_workers

pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::DeprecationWarning")

STORE = "it's a 100% store"
SUBMIT = {"slurm": "sbatch", "pbs": "qsub", "sge": "qsub", "lsf": "bsub", "moab": "msub", "htcondor": "condor_submit"}


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Put a shell script on the PATH. `$HERE` is the test's folder, and `$JOB` counts the script's calls."""
    (tmp_path / "bin").mkdir()
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("HERE", str(tmp_path))
    monkeypatch.setattr(worker_jobs, "_ASK_EVERY", (0.01, 0.01))
    monkeypatch.setattr(worker_jobs, "_LOOK_EVERY", 0.01)

    def write(name, body):
        script = tmp_path / "bin" / name
        script.write_text(
            f'#!/bin/bash\necho "$*" >>"$HERE/{name}.calls"\nJOB=$(wc -l <"$HERE/{name}.calls")\n{body}\n'
        )
        script.chmod(0o755)

    write("squeue", "echo RUNNING None")
    write("scancel", 'kill -- -"$(cat "$HERE/$1.pid")"')
    return write


@pytest.fixture
def run(cli, matrix, command):
    def run(options=None, **cluster):
        cluster["options"] = {"scheduler_options": {"host": "127.0.0.1"}} | (options or {})
        settings = {"input": {"path": "m.csv"}, "store": STORE, "select": False, "cluster": {"jobs": 1} | cluster}
        Path("e.yaml").write_text(json.dumps(settings))
        return cli("run", "e.yaml")

    return run


def calls(name):
    return Path(f"{name}.calls").read_text().splitlines()


START = 'cp "$1" "$HERE/$JOB.sh"; setsid bash "$HERE/$JOB.sh" >/dev/null 2>&1 & echo $! >"$HERE/$JOB.pid"; echo $JOB'


# The forms are those of sbatch(1), qsub(1B), msub, sge_submit(1), bsub(1) and condor_submit(1).
@pytest.mark.parametrize(
    ("kind", "wanted"),
    [
        ("slurm", ["#SBATCH -p short", "#SBATCH --cpus-per-task=4", "#SBATCH --mem=8G", "#SBATCH -t 1-01:30:10"]),
        ("pbs", ["#PBS -q short", "#PBS -l select=1:ncpus=4:mem=8192MB", "#PBS -l walltime=25:30:10"]),
        ("moab", ["#PBS -q short", "#PBS -l nodes=1:ppn=4,mem=8192mb", "#PBS -l walltime=25:30:10"]),
        ("sge", ["#$ -q short", "#$ -pe smp 4", "#$ -l mem_free=2048M", "#$ -l h_rt=25:30:10", "#$ -S /bin/bash"]),
        ("lsf", ["#BSUB -q short", "#BSUB -n 4", '#BSUB -R "span[hosts=1]"', "#BSUB -M 8590", "#BSUB -W 25:31"]),
        (
            "htcondor",
            [
                "MY.DaskWorkerCores = 4",
                f"MY.DaskWorkerMemory = {8 << 30}",
                f"MY.DaskWorkerDisk = {1 << 30}",
                "periodic_remove = JobStatus == 2 && time() - EnteredCurrentStatus > 91810",
            ],
        ),
    ],
)
def test_a_script_asks_for_what_was_set_and_a_refusal_is_shown(run, command, monkeypatch, kind, wanted):
    Path("lsf.conf").write_text("LSF_UNIT_FOR_LIMITS=MB\n")
    monkeypatch.setenv("LSF_ENVDIR", str(Path.cwd()))
    command(SUBMIT[kind], 'cat "${@: -1}" >"$HERE/script"; echo no such account >&2; exit 1')
    if kind == "lsf":
        command("bsub", 'cat >"$HERE/script"; echo no such account >&2; exit 1')
    done = run(kind=kind, cores=4, memory="8GiB", walltime="1-01:30:10", queue="short")
    assert (done.status, "could not be submitted. no such account" in done.err) == (1, True), done.err
    lines = Path("script").read_text().splitlines()
    assert set(wanted) <= set(lines)
    if kind == "htcondor":
        assert calls("condor_submit")[0].startswith("-name short ")
        return
    (key,) = re.findall(r"--tls-key (.*) --tls-cert", lines[-1])
    assert [Path(word).parents[1] for word in shlex.split(key)] == [Path(STORE, "cluster").resolve()]
    if kind != "slurm":
        assert not [line for line in lines if line.startswith("#") and "store" in line]


def test_oar_takes_its_request_as_flags(run, command):
    command("oarsub", "exit 1")
    assert run(kind="oar", cores=4, walltime="01:30:00", queue="short").status == 1
    assert "-q short -l /nodes=1/core=4,walltime=01:30:00 -O worker-" in calls("oarsub")[0]


def test_sge_takes_the_sites_own_parallel_environment(run, command):
    command("qsub", 'cat "$1" >"$HERE/script"; exit 1')
    run({"job_extra_directives": ["-pe threads 4"]}, kind="sge", cores=4)
    assert re.findall("-pe .*", Path("script").read_text()) == ["-pe threads 4"]


@pytest.mark.parametrize(("death", "state"), [("exit 3", "RUNNING"), ("kill -9 $$", "FAILED")])
def test_jobs_that_die_at_their_start_end_the_run_with_their_log(run, command, death, state):
    command("sbatch", 'bash "$1"; echo $JOB')
    command("squeue", f"echo {state} None")
    done = run({"job_script_prologue": ["echo no such module >&2", death]})
    assert done.status == 1
    assert "4 worker jobs ended before they connected" in done.err
    assert "ends:\n    no such module\n" in done.err
    assert calls("scancel") == ["1", "2", "3", "4"]


@pytest.mark.parametrize(
    ("kind", "submitted", "query", "answer"),
    [
        ("slurm", "7", "squeue", "slurm_load_jobs error: Invalid job id specified"),
        ("pbs", "7.server", "qstat", "qstat: 7.server Job has finished, use -x or -H"),
        ("sge", "Your job 7 has been submitted", "qstat", "Following jobs do not exist:"),
        ("lsf", "Job <7> is submitted", "bjobs", "7   ada   EXIT  short"),
        ("oar", "OAR_JOB_ID=7", "oarstat", "7: Error"),
        ("moab", "7", "checkjob", "State: Removed"),
        ("htcondor", "1 job(s) submitted to cluster 7.", "condor_q", "5 Cannot access the folder"),
    ],
)
def test_jobs_that_never_ran_are_found_by_asking(run, command, kind, submitted, query, answer):
    command(SUBMIT.get(kind, "oarsub"), f"echo '{submitted}'")
    command(query, f"echo '{answer}'")
    for cancel in "qdel", "bkill", "oardel", "canceljob", "condor_rm":
        command(cancel, "")
    done = run(kind=kind)
    assert (done.status, "None wrote a log" in done.err) == (1, True), done.err


def test_a_long_wait_a_silent_scheduler_and_some_false_starts_fail_no_run(run, command):
    command("sbatch", 'cp "$1" "$HERE/queued.sh"; echo $JOB')
    command(
        "squeue",
        f"""if [ $JOB -le 3 ]; then echo NODE_FAIL None
        elif [ $JOB -le 6 ]; then echo PENDING Priority
        elif [ $JOB -le 9 ]; then echo Unable to contact slurm controller >&2; exit 1
        elif [ $JOB = 10 ]; then JOB=4; set -- "$HERE/queued.sh"; {START}
        fi""",
    )
    done = run()
    assert done.status == 0, done.err
    assert len(calls("sbatch")) == 4
    assert calls("scancel")[-1] == "4"
    assert not list(Path(STORE, "cluster").rglob("*.pem")), "the keys are gone"


def test_tls_cannot_be_turned_off(run):
    done = run({"security": False})
    assert (done.status, "always on" in done.err) == (2, True)


@pytest.mark.parametrize(("cores", "workers"), [("3", 3), ("16", 8), ("0", 8), ("", 8), ("2(x3)", 8)])
def test_cores_under_slurm(monkeypatch, cores, workers):
    monkeypatch.setattr("dask.system.CPU_COUNT", 8)
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", cores)
    assert local_workers() == workers


def test_memory_under_slurm(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "250")
    monkeypatch.setenv("SLURM_CPUS_ON_NODE", "2")
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "0")
    assert limits.memory_limit() == 500 << 20


@pytest.mark.parametrize(
    ("line", "folder", "name", "unlimited"),
    [("0::", "", "memory.max", "max"), ("4:memory:", "memory", "memory.limit_in_bytes", str(2**63 - 4096))],
)
def test_memory_of_a_jobs_own_control_group(tmp_path, line, folder, name, unlimited):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"5:cpu:/other\n{line}/slurm/job_7/step_0\n")
    groups = {"slurm/job_7/step_0": unlimited, "slurm/job_7": 500 << 20, "slurm": 8 << 30, "other": 1}
    for group, limit in groups.items():
        (tmp_path / "sys/fs/cgroup" / folder / group).mkdir(parents=True, exist_ok=True)
        (tmp_path / "sys/fs/cgroup" / folder / group / name).write_text(f"{limit}\n")
    assert min(limits._control_group_limits(tmp_path)) == 500 << 20
