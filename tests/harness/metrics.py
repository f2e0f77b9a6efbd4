"""Reads a server's metrics as Prometheus would."""

from contextlib import closing
from http.client import HTTPConnection

from prometheus_client.parser import text_string_to_metric_families


def scrape(address):
    with closing(HTTPConnection(address)) as connection:
        connection.request("GET", "/metrics")
        families = text_string_to_metric_families(connection.getresponse().read().decode())
    return [sample for family in families for sample in family.samples]


def highest(address, name):
    return max(sample.value for sample in scrape(address) if sample.name == name)
