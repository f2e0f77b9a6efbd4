"""The classifiers: the default, the thesis's, and the untrained one."""
