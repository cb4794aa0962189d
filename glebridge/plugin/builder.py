"""Compiling the plugin's Java sources into a jar.

The worker imports this module too, and must secure its pipes before any library loads. So the
Java bridge is imported only where it is used.
"""

import io
import os
import subprocess
import sys
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import glebridge
from glebridge._atomic import atomic_write, try_writing
from glebridge.errors import OptionError

_SOURCES = Path(__file__).with_name("sources")
_JAR_NAME = "glebridge-plugin.jar"

_PYTHON_ENTRY = "glebridge/plugin/python.txt"


def write_plugin(output: Path | None, meka_home: Path | None) -> Iterator[Path]:
    """Write the jar to a file, into a MEKA release, or both. Yield each file once it is written."""
    jars = None if meka_home is None else jars_of_meka(meka_home)
    targets = [path for path in (output, meka_home and meka_home / "lib" / _JAR_NAME) if path]
    for target in targets:
        if target.is_file() and target.stat().st_size and not _is_plugin(target):
            raise OptionError(f"{target} exists and is not this plugin, so it is left as it is")
        try_writing(target)
    content = build_jar(jars)
    for target in targets:
        target.parent.mkdir(parents=True, exist_ok=True)
        with atomic_write(target) as stream:
            stream.write(content)
        yield target


def jars_of_meka(home: Path) -> list[Path]:
    """The jars that a MEKA release's start scripts put on the class path, if it can take ours."""
    from glebridge.java import names_meka

    jars = sorted((home / "lib").glob("*.jar"))
    if not names_meka(jars):
        raise OptionError(
            f"{home} has no lib/meka-VERSION.jar; give the folder of an unpacked MEKA release"
        )
    for jar in jars:
        if jar.name != _JAR_NAME and _is_plugin(jar):
            raise OptionError(
                f"{jar} is another copy of the plugin, which MEKA might load instead; remove it"
            )
    return jars


def _is_plugin(path: Path) -> bool:
    if not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return _PYTHON_ENTRY in archive.namelist()


def build_jar(jars: Sequence[Path] | None = None) -> bytes:
    """The plugin for this Python, compiled against these jars or else the bridge's."""
    from glebridge.java import JavaError, class_path, compiler_command

    compiler = compiler_command()
    libraries = [jar.resolve() for jar in jars or class_path() if not _is_plugin(jar)]
    sources = sorted(_SOURCES.rglob("*.java"))
    with TemporaryDirectory(prefix="glebridge-") as folder:
        command = [
            *(*compiler, "-d", folder, "-cp", os.pathsep.join(map(str, libraries))),
            *(str(source.relative_to(_SOURCES)) for source in sources),
        ]
        done = subprocess.run(
            command, cwd=_SOURCES, capture_output=True, text=True, errors="replace"
        )
        if done.returncode:
            said = "\n".join((done.stderr + done.stdout).splitlines()[:12])
            raise JavaError(
                f"{compiler[0]} could not compile the plugin, which needs the jars of MEKA, MULAN "
                f"and Weka:\n{said}"
            )
        classes = {
            path.relative_to(folder).as_posix(): path.read_bytes()
            for path in sorted(Path(folder).rglob("*.class"))
        }
    manifest = (
        "Manifest-Version: 1.0\nImplementation-Title: glebridge\n"
        f"Implementation-Version: {glebridge.__version__}\n\n"
    )
    # Not resolved: a virtual environment's Python is a link to one that lacks glebridge.
    entries = {"META-INF/MANIFEST.MF": manifest.encode(), _PYTHON_ENTRY: sys.executable.encode()}
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in (entries | classes).items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return stream.getvalue()
