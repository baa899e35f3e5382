"""Reads the pictures that tests save."""

from xml.etree import ElementTree

SVG = "{http://www.w3.org/2000/svg}"


def list_svg_texts(data):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(data).iter(f"{SVG}text")]
