"""Weka's jars, and the pinned ones that are fetched into a cache: MEKA, MULAN and a compiler."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from hashlib import sha256
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import quote

from defusedxml import ElementTree
from filelock import FileLock

from glebridge._atomic import atomic_write
from glebridge._wording import warn
from glebridge.java.runtime import (
    CACHE,
    MEKA_HOME,
    OLDEST,
    JavaError,
    cache_folder,
    find_compiler,
    find_runtime,
    named_jars,
)


@dataclass(frozen=True)
class Jar:
    coordinate: str
    sha256: str

    @property
    def path(self) -> Path:
        _, artifact, version = self.coordinate.split(":")
        return cache_folder() / f"{artifact}-{version}.jar"

    def is_cached(self) -> bool:
        return self.path.is_file() and sha256(self.path.read_bytes()).hexdigest() == self.sha256


MEKA_RELEASES = (  # the newest first
    Jar(
        "net.sf.meka:meka:1.9.9",
        "4875deefc423c30ac2dcbb694f327160b63a5a35af3d61e6b3d72018f1117600",
    ),
    Jar(
        "net.sf.meka:meka:1.9.7",
        "96a827f1c00e1fb3e83753371d7aca54d935a90fef7456aad746b723d25e24b0",
    ),
)

# MULAN, and all that MEKA's classifiers need. What only its windows need is left out.
COMPANIONS = (
    Jar(
        "net.sf.meka.thirdparty:mulan:1.4.0",
        "7f4ef7d6da82e25837ebc7075c35e7b33e252d6b623a59a8f1ebbde03ff08043",
    ),
    Jar(
        "gov.nist.math:jama:1.0.3",
        "c7325ee29be1aac1287ddac690f73671f1cd911ca9eca7c619990e86310556fd",
    ),
    Jar(
        "net.sf.trove4j:trove4j:3.0.3",
        "3c8616203d61a12a7e3487e8b34f3c198c2b5ba9e90da0c7ea32d99cd4958012",
    ),
    Jar(
        "net.sf.meka.thirdparty:mst:4.0",
        "7edb11956204eecd2c319b08ab3f4b8b38eec823316920550d0b8d85b8b4cc77",
    ),
    Jar(
        "org.kramerlab:bmad:2.4",
        "17f188eac20af70923d7ea5bfd5a33bd59044349aa3ee775dc1ad5e463c2ea05",
    ),
    Jar(
        "org.kramerlab:autoencoder:0.1",
        "3f8eeb04cc63e066b34ab3fd92719c96ba82153b0136cbc9fb1d46edf38fb12c",
    ),
    Jar(
        "org.scala-lang:scala-library:2.10.2",
        "9b49ec36ccdea13fbca8d1e1e2a74a8cc94e4fa0a9aced1fc74f8df32c1b1b99",
    ),
    Jar(
        "com.googlecode.efficient-java-matrix-library:ejml:0.22",
        "90d97477dd44bdb2b141e5413c051cf34a77886bbbfb7442010c63a4ffcc1e09",
    ),
    Jar(
        "com.github.fracpete:multisearch-weka-package:2021.2.17",
        "df6a23836e9162ac5b41fe093e4f5efa59fb4eed6ee7c3eb87908e4d95377dfa",
    ),
)

# Eclipse's Java compiler, for building the plugin without a JDK. Later releases need Java 17.
COMPILER = Jar(
    "org.eclipse.jdt:ecj:3.33.0",
    "f7686c4960cf70c2ebc5c500a73a8cfc04541b730c18f1c5c21329889b137f45",
)


class _UnavailableError(JavaError):
    """The repository did not deliver a jar."""


def class_path() -> list[Path]:
    """List every jar that a separate `java` process needs for Weka, MEKA and MULAN.

    Returns
    -------
    list of Path
        The user's own come first. Missing ones are fetched, and no JVM is started.
    """
    named = named_jars()
    return named + ([] if names_meka(named) else ensure_jars()) + weka_jars()


def names_meka(jars: Iterable[Path]) -> bool:
    return any(re.fullmatch(r"meka(-\d.*)?\.jar", jar.name) for jar in jars)


def weka_jars() -> list[Path]:
    """The jars that come with python-weka-wrapper3."""
    spec = find_spec("weka")
    folder = Path(spec.origin).parent / "lib" if spec and spec.origin else None
    if folder is None or not (folder / "weka.jar").is_file():
        raise JavaError(
            "`import weka` does not find python-weka-wrapper3. Remove any other package or file "
            "named weka, and run: pip install --force-reinstall python-weka-wrapper3"
        )
    return [jar for jar in sorted(folder.glob("*.jar")) if "-src." not in jar.name]


def cached_jars() -> list[Path] | None:
    """MEKA's jar and its companions, if the cache holds them all intact."""
    meka = next((jar for jar in MEKA_RELEASES if jar.is_cached()), None)
    if meka is None or not all(jar.is_cached() for jar in COMPANIONS):
        return None
    return [jar.path for jar in (meka, *COMPANIONS)]


def is_ready() -> bool:
    """Whether MEKA and MULAN can run without a download. Without Java, this raises."""
    find_runtime()
    return names_meka(named_jars()) or cached_jars() is not None


def fetch_jars(tell: Callable[[str], None] = lambda coordinate: None) -> list[Path]:
    """Fetch what the cache lacks, unless the user has a MEKA. Call `tell` before each download."""
    if names_meka(named := named_jars()):
        return named
    with _fetching(offline=f"set {MEKA_HOME} to an unpacked MEKA release"):
        return [_newest_meka(tell), *(_fetch(jar, tell) for jar in COMPANIONS)]


def compiler_command() -> list[str]:
    """How to start javac, or else Eclipse's compiler, which takes the same further arguments."""
    quick, common = "-XX:TieredStopAtLevel=1", ["-proc:none", "-encoding", "UTF-8", "-nowarn"]
    if javac := find_compiler():
        return [javac, f"-J{quick}", "--release", str(OLDEST), *common]
    runtime = find_runtime()
    if (java := runtime.program("java")) is None:
        raise JavaError(f"the Java of {runtime.library} has no bin/java; set JAVA_HOME to another")
    # Its --release would need a file that only a JDK has.
    return [java, quick, "-jar", str(compiler_jar()), f"-{OLDEST}", *common]


def compiler_jar() -> Path:
    """Eclipse's compiler, which is fetched on first use with a line on standard error."""
    if COMPILER.is_cached():
        return COMPILER.path
    said = f"glebridge: fetching Eclipse's Java compiler (3 MB, once) into {cache_folder()}"
    with _fetching(offline=f"install a JDK, or save that jar as {COMPILER.path}"):
        return _fetch(COMPILER, lambda _: print(said, file=sys.stderr))


@contextmanager
def _fetching(offline: str) -> Iterator[None]:
    folder = cache_folder()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / "fetching.lock"):  # workers that start together fetch once
            yield
    except _UnavailableError as error:
        raise JavaError(f"{error}. To work offline, {offline}") from None
    except OSError as error:
        raise JavaError(
            f"cannot keep jars in {folder}: {error}. Set {CACHE} to another folder"
        ) from None


def ensure_jars() -> list[Path]:
    """The cached jars, which are fetched on first use with a line on standard error."""
    jars = cached_jars()
    if jars is None:
        folder = cache_folder()
        print(f"glebridge: fetching MEKA and MULAN (12 MB, once) into {folder}", file=sys.stderr)
        jars = fetch_jars()
    return jars


def _newest_meka(tell: Callable[[str], None]) -> Path:
    failures = []
    for jar in MEKA_RELEASES:
        try:
            path = _fetch(jar, tell)
        except _UnavailableError as error:
            failures.append(error)
            continue
        if failures:
            warn(f"using the older {jar.coordinate}, because {failures[0]}")
        return path
    raise failures[0]


def _fetch(jar: Jar, tell: Callable[[str], None]) -> Path:
    if not jar.is_cached():
        tell(jar.coordinate)
        content = download(jar.coordinate)
        if (found := sha256(content).hexdigest()) != jar.sha256:
            raise JavaError(
                f"{jar.coordinate} arrived with the SHA-256 {found} in place of {jar.sha256}, and "
                "was not kept. Delete any copy in ~/.m2/repository, check the mirror, and try again"
            )
        with atomic_write(jar.path) as stream:
            stream.write(content)
    return jar.path


def download(coordinate: str) -> bytes:
    """The jar at "group:artifact:version": Maven's local copy, or else Central's or a mirror's."""
    from jgo.maven import MavenContext

    group, artifact, version = coordinate.split(":")
    maven = Path.home() / ".m2"
    try:
        with TemporaryDirectory(prefix="glebridge-") as folder:
            context = MavenContext(
                repo_cache=Path(folder),
                local_repos=[maven / "repository"],
                remote_repos=_mirror(maven / "settings.xml"),
                timeout=60,
            )
            jar = context.project(group, artifact).at_version(version).artifact()
            return jar.resolve().read_bytes()
    except (OSError, RuntimeError, ElementTree.ParseError) as error:
        without_login = re.sub(r"//[^/\s]*@", "//", str(error))
        raise _UnavailableError(
            f"could not fetch {coordinate}: {without_login}\nCheck the network and any mirror in "
            "~/.m2/settings.xml"
        ) from None


def _mirror(settings: Path) -> dict[str, str] | None:
    """Central's mirror in Maven's settings, with its login. jgo does not read them itself."""
    if not settings.is_file():
        return None
    root = ElementTree.fromstring(settings.read_bytes())

    def text(element: Any, name: str) -> str:
        written = element.findtext("{*}" + name, "").strip()
        return re.sub(r"\$\{env\.(\w+)\}", lambda found: os.environ.get(found[1], ""), written)

    suitable: list[Any] = []
    for mirror in root.findall("{*}mirrors/{*}mirror"):
        serves = {name.strip() for name in text(mirror, "mirrorOf").split(",")}
        if serves == {"central"}:
            suitable = [mirror]
            break
        if serves & {"central", "*", "external:*"} and "!central" not in serves:
            suitable.append(mirror)
    if not suitable:
        return None
    address = text(suitable[0], "url").rstrip("/")
    for server in root.findall("{*}servers/{*}server"):
        if text(server, "id") == text(suitable[0], "id") and text(server, "username"):
            login = ":".join(quote(text(server, key), safe="") for key in ("username", "password"))
            return {"mirror": address.replace("//", f"//{login}@", 1)}
    return {"mirror": address}
