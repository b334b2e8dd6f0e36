#!/usr/bin/python3
"""Measures the level lines in a picture from pmchart: lines.py PICTURE.bmp EXPECTED...

Each EXPECTED gives one chart's values between commas, on its axis of 0 to 1000.  A line must run
across the chart within a pixel and a half of its value, and there may be no other."""

import itertools
import struct
import sys

data = open(sys.argv[1], "rb").read()
(offset,) = struct.unpack_from("<I", data, 10)
width, height, _, depth = struct.unpack_from("<iiHH", data, 18)
assert depth == 24
stride = (3 * width + 3) // 4 * 4


def pixel(x, y):
    """Rows count from the bottom, as values do."""
    at = offset + y * stride + 3 * x
    return data[at : at + 3]


def axes_at(x):
    """The long black runs of a column."""
    groups = itertools.groupby(range(height), lambda y: max(pixel(x, y)) < 60)
    runs = [list(rows) for black, rows in groups if black]
    return [(run[0], run[-1]) for run in runs if len(run) > 80]


def levels(zero, top):
    background = pixel(width // 2, top - 3)
    columns = range(width // 3, width - 20, 7)
    rows = [y for y in range(zero, top) if all(pixel(x, y) != background for x in columns)]
    return [1000 * (y - zero) / (top - zero) for y in rows]


axes = next(filter(None, map(axes_at, range(width // 4))), [])[::-1]
if len(axes) != len(sys.argv) - 2:
    sys.exit(f"{len(axes)} charts")
for (zero, top), text in zip(axes, sys.argv[2:]):
    expected = [float(value) for value in text.split(",") if value]
    found = levels(zero, top)
    slack = 1.5 * 1000 / (top - zero)
    if all(any(abs(a - b) <= slack for b in those) for these, those in
           ((expected, found), (found, expected)) for a in these):
        print(f"  lines at {text or 'no level'}: ok")
    else:
        print(f"  lines at {[round(value) for value in found]}, not {text}")
