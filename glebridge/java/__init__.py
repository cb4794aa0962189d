"""Weka, MEKA and MULAN as scikit-learn estimators. Java starts at the first fit."""

from glebridge.java.estimator import JavaEstimator as JavaEstimator
from glebridge.java.jars import (
    class_path,
    compiler_command as compiler_command,
    fetch_jars as fetch_jars,
    is_ready as is_ready,
    names_meka as names_meka,
)
from glebridge.java.meka import MekaClassifier
from glebridge.java.methods import java_method, java_method_names, weka_regressor
from glebridge.java.mulan import MulanClassifier
from glebridge.java.options import SHORT_NAMES as SHORT_NAMES
from glebridge.java.runtime import JavaError, JavaNotFoundError, configure
from glebridge.java.status import findings as findings
from glebridge.java.weka import WekaClassifier, WekaRegressor

__all__ = [
    "JavaError",
    "JavaNotFoundError",
    "MekaClassifier",
    "MulanClassifier",
    "WekaClassifier",
    "WekaRegressor",
    "class_path",
    "configure",
    "java_method",
    "java_method_names",
    "weka_regressor",
]
