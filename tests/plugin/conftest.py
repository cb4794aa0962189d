import os
import shutil
import subprocess

import pytest
from plugin.support import HERE, Driver, write_rows

from glebridge.cli import main
from glebridge.java import JavaError, class_path, compiler_command


@pytest.fixture(scope="session")
def jar(tmp_path_factory):
    """The plugin, built by the command and installed in a folder like a MEKA release."""
    try:
        compiler, jars = compiler_command(), class_path()
    except JavaError as error:
        pytest.skip(str(error))
    folder = tmp_path_factory.mktemp("with space")
    (folder / "meka" / "lib").mkdir(parents=True)
    for each in jars:
        shutil.copy(each, folder / "meka" / "lib")
    with pytest.raises(SystemExit, match="0"):
        main(["java", "plugin", "-o", str(folder / "my.jar"), "--install", str(folder / "meka")])
    libraries = os.pathsep.join(map(str, [folder / "my.jar", *jars]))
    arguments = ["-cp", libraries, "-d", folder, HERE / "Driver.java"]
    subprocess.run([*compiler, *arguments], check=True)
    return folder / "my.jar"


@pytest.fixture(scope="session")
def driver(jar):
    with Driver(jar) as running:
        yield running


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mes données").mkdir()
    return tmp_path / "mes données"


@pytest.fixture
def files(folder):
    """Makes a training file and a test file."""

    def make(**style):
        write_rows(folder / "train.arff", range(60), **style)
        write_rows(folder / "test.arff", range(60, 90), **style)
        return folder / "train.arff", folder / "test.arff"

    return make
