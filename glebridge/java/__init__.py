"""Weka, MEKA and MULAN as scikit-learn estimators. Java starts at the first fit."""

from glebridge.java._errors import JavaError, JavaNotFoundError
from glebridge.java._jvm import class_path
from glebridge.java._methods import java_method, java_method_names, weka_regressor
from glebridge.java._settings import configure
from glebridge.java.meka import MekaClassifier
from glebridge.java.mulan import MulanClassifier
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
