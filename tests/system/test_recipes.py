"""The manual's ways to start executors yourself, against a real driver on a private host."""

import json
import shlex

import pytest
import yaml
from manual import Reader, shown
from namespaces import Host
from running import started
from workloads import BUILD, parts, run, wordcount

TEXT = b"to be or not to be\n"
# `exec` runs its command here, and `create secret` fills the folder that a pod would mount.
KUBECTL = """
kubectl() {
    case "$*" in
    "exec driver -- "*) "${@:4}" ;;
    "create secret generic "*" --from-file="*) IFS== read -r _ key file <<<"$5" && cat "$file" >"$4/$key" ;;
    *) return 1 ;;
    esac
}
"""
SSHD = """
ListenAddress 127.0.0.1
HostKey {folder}/server_key
AuthorizedKeysFile {folder}/user_key.pub
AuthenticationMethods publickey
StrictModes no
PidFile none
SetEnv PATH={build}:/usr/bin:/bin HOME={folder} TMPDIR={folder}
"""
SSH = """
BatchMode yes
IdentitiesOnly yes
IdentityAgent none
IdentityFile {folder}/user_key
UserKnownHostsFile {folder}/known
"""


def command_of(pod, folder):
    """With each mount point replaced by a folder that holds what the volume would."""
    [container] = pod["containers"]
    sources = {volume["name"]: volume.get("secret", {}).get("secretName", volume["name"]) for volume in pod["volumes"]}
    command = json.dumps(container["command"])
    for mount in container["volumeMounts"]:
        (source := folder / sources[mount["name"]]).mkdir(exist_ok=True)
        command = command.replace(f'"{mount["mountPath"]}', f'"{source}')
    return shlex.join(json.loads(command))


@pytest.fixture
def beside_a_driver(tmp_path):
    """A reader on the driver's host, which has the names that the page uses. The job must end with the right answer."""
    [listen] = shown("listen")
    (tmp_path / "books").write_bytes(TEXT)
    (tmp_path / "hosts").write_text("127.0.0.1 localhost driver login node1 node2\n")
    with Host(f"ip addr add 127.0.0.2/8 dev lo; mount --bind {tmp_path}/hosts /etc/hosts") as host:
        reader = Reader(tmp_path, inside=host.inside)
        with started(reader.words(listen.text)) as driver:
            assert "waiting for executors" in driver.stdout.readline()
            yield reader
            assert driver.wait(60) == 0
    assert sorted(b"".join(parts(tmp_path / "counts")).splitlines()) == sorted(wordcount(TEXT))


@pytest.fixture
def ssh_settings(beside_a_driver, tmp_path):
    """For a real sshd on that host, with keys made for this test. It has a /run of its own, which it needs."""
    for key in "server_key", "user_key":
        run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", tmp_path / key])
    (tmp_path / "known").write_text("node? " + (tmp_path / "server_key.pub").read_text())
    (tmp_path / "sshd.conf").write_text(SSHD.format(folder=tmp_path, build=BUILD))
    (tmp_path / "ssh.conf").write_text(SSH.format(folder=tmp_path))
    script = f"mount -t tmpfs none /run; mkdir /run/sshd; exec /usr/sbin/sshd -D -e -f {tmp_path}/sshd.conf"
    with started([*beside_a_driver.inside, "sh", "-ec", script]) as server:
        assert "Server listening" in server.stderr.readline()
        yield tmp_path / "ssh.conf"


def test_the_loop_over_hosts(beside_a_driver, ssh_settings):
    """The job may end before the second has joined, so that one must not wait long."""
    [loop] = shown("ssh")
    printed = beside_a_driver.type(f'ssh() {{ command ssh -F {ssh_settings} "$@" --wait 3s; }}\n{loop.text}wait')
    assert all("no driver answered" in line for line in printed.splitlines())


def test_the_manifests_command(beside_a_driver, tmp_path):
    hand_over, manifest = shown("kubernetes")
    service, job = yaml.safe_load_all(manifest.text)
    command = command_of(job["spec"]["template"]["spec"], tmp_path)
    assert f"--driver {service['metadata']['name']}:" in command
    beside_a_driver.type(KUBECTL + hand_over.text)
    beside_a_driver.type(command)
