"""Joins customers with orders on the email, as wide_join.c does.

vonk submit bench/programs/wide_join.py CUSTOMERS ORDERS OUTPUT_DIR
"""

import sys

from pyspark import SparkContext

Profile = tuple[str, str, str]
Purchase = tuple[int, int, str]


def parse_customer(line: str) -> tuple[str, Profile]:
    email, name, address, notes = line.split("\t")
    return email, (name, address, notes)


def parse_order(line: str) -> tuple[str, Purchase]:
    number, email, cents, description = line.split("\t")
    return email, (int(number), int(cents), description)


def as_line(row: tuple[str, tuple[Profile, Purchase]]) -> str:
    email, ((name, address, notes), (number, cents, description)) = row
    return f"{email}\t{name}\t{address}\t{notes}\t{number}\t{cents}\t{description}"


customers, orders, output = sys.argv[1:]

with SparkContext(appName="wide_join") as sc:
    joined = sc.textFile(customers).map(parse_customer).join(sc.textFile(orders).map(parse_order))
    joined.map(as_line).saveAsTextFile(output)
