import bz2
import gzip
import io
import lzma
import struct
import tarfile
import zipfile
import zlib

import pytest

EDGES = b"source,target\n" + b"".join(b"%d,%d\n" % (v, (7 * v + 1) % 300) for v in range(300))
NODES = b"id,age\n" + b"".join(b"%d,%d\n" % (v, v % 50) for v in range(300))
MEMBERS = {"edges.csv": EDGES, "nodes.csv": NODES}


def compress_zstd(data):
    """Returns one frame of one raw block."""
    return (
        b"\x28\xb5\x2f\xfd\xa0"
        + struct.pack("<I", len(data))
        + struct.pack("<I", len(data) << 3 | 1)[:3]
        + data
    )


COMPRESSORS = {"gz": gzip.compress, "bz2": bz2.compress, "xz": lzma.compress, "zst": compress_zstd}


def make_tar(members, links=()):
    with tarfile.open(fileobj=(output := io.BytesIO()), mode="w") as archive:
        for name, content in members.items():
            entry = tarfile.TarInfo(name)
            entry.size = len(content)
            archive.addfile(entry, io.BytesIO(content))
        for name, link_type, target in links:
            entry = tarfile.TarInfo(name)
            entry.type, entry.linkname = link_type, target
            archive.addfile(entry)
    return output.getvalue()


def make_zip(members):
    with zipfile.ZipFile(output := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return output.getvalue()


def flip_bit(data, offset):
    corrupt = bytearray(data)
    corrupt[offset] ^= 1
    return bytes(corrupt)


def get_counts(hg, name, content):
    (hg.folder / name).write_bytes(content)
    data = hg.json("inspect", name)["data"]
    return data["nodes"], data["features"]


def get_error(hg, name, content):
    (hg.folder / name).write_bytes(content)
    error = hg.error("inspect", name)
    assert name in error
    return error


@pytest.mark.parametrize("extension", COMPRESSORS)
def test_all_streams_of_a_file_are_read_and_verified(hg, extension):
    compress, name = COMPRESSORS[extension], f"e.csv.{extension}"
    first, second = compress(EDGES[:999]), compress(EDGES[999:])
    assert get_counts(hg, name, first + compress(b"") + second) == (300, 0)
    for corrupt in (
        first + flip_bit(second, 0),
        first + second + b"garbage",
        first + second[:-1],
        first + second[:3],
    ):
        assert "damaged or cut off" in get_error(hg, name, corrupt)


@pytest.mark.parametrize(
    ("extension", "offset"), [("gz", -8), ("gz", -4), ("bz2", 10), ("bz2", -3), ("xz", -25)]
)
def test_a_checksum_mismatch_is_an_error(hg, extension, offset):
    compress = COMPRESSORS[extension]
    member = flip_bit(compress(NODES), offset)
    for name, content in {
        f"e.csv.{extension}": flip_bit(compress(EDGES), offset),
        f"g.tar.{extension}": flip_bit(compress(make_tar(MEMBERS) + bytes(1 << 21)), offset),
        "g.zip": make_zip({"edges.csv": EDGES, f"nodes.csv.{extension}": member}),
    }.items():
        assert "damaged or cut off" in get_error(hg, name, content)


def test_a_zip_crc_mismatch_is_an_error(hg):
    archive = make_zip(MEMBERS)
    assert "damaged" in get_error(hg, "g.zip", flip_bit(archive, archive.index(b"\n12,12") + 5))


def test_optional_gzip_fields_and_zero_padding_are_accepted(hg):
    header = b"\x1f\x8b\x08\x1e" + bytes(6) + b"\x04\x00AB\x00\x00" + b"name\0comment\0"
    header += struct.pack("<H", zlib.crc32(header) & 0xFFFF)
    assert get_counts(hg, "e.gz", header + gzip.compress(EDGES)[10:] + bytes(700)) == (300, 0)


@pytest.mark.parametrize("padding", [b"\n", b" \r\n\0"])
def test_whitespace_after_a_gzip_stream_is_accepted(hg, padding):
    assert get_counts(hg, "e.gz", gzip.compress(EDGES) + padding) == (300, 0)


def test_archives_truncated_between_members_are_errors(hg):
    archive = make_zip(MEMBERS)
    truncated_zip = archive[: archive.index(b"PK\3\4", 4)]
    archive = make_tar(MEMBERS)
    truncated_tar = archive[: archive.index(b"nodes.csv")]
    for name, content in (("g.zip", truncated_zip), ("g.tar", truncated_tar)):
        assert "cut off" in get_error(hg, name, content)
        assert "cut off" in get_error(hg, f"{name}.gz", gzip.compress(content))


@pytest.mark.parametrize("make_archive", [make_zip, make_tar])
def test_member_names_may_be_utf8(hg, make_archive):
    archive = make_archive({f"données 図/{name}": content for name, content in MEMBERS.items()})
    assert get_counts(hg, "archive", archive) == (300, 1)
    assert get_counts(hg, "archive.gz", gzip.compress(archive)) == (300, 1)


def test_concatenated_tar_archives_are_read_to_the_end(hg):
    archives = [gzip.compress(make_tar({name: content})) for name, content in MEMBERS.items()]
    assert get_counts(hg, "g.tgz", b"".join(archives)) == (300, 1)


@pytest.mark.parametrize(
    "links",
    [
        [("g/nodes.csv", tarfile.LNKTYPE, "./store/part-0.csv")],
        [("g/nodes.csv", tarfile.SYMTYPE, "../store/part-0.csv")],
        [("g/nodes.csv", tarfile.SYMTYPE, ".latest"), ("g/.latest", tarfile.SYMTYPE, "../store/part-0.csv")],
        [("g/nodes", tarfile.SYMTYPE, "../store/")],
    ],
)
def test_links_within_an_archive_are_resolved(hg, links):
    archive = make_tar({"g/edges.csv": EDGES, "store/part-0.csv": NODES}, links)
    assert get_counts(hg, "g.tar", archive) == (300, 1)
    assert hg.run("inspect", "g.tar").stderr == ""


@pytest.mark.parametrize("target", ["missing.csv", "nodes.csv", "../nodes.csv"])
def test_a_dangling_link_is_an_error_if_it_is_needed(hg, target):
    archive = make_tar({"edges.csv": EDGES}, [("nodes.csv", tarfile.SYMTYPE, target)])
    assert "not in the archive" in get_error(hg, "g.tar", archive)
    assert get_counts(hg, "g.tar", make_tar(MEMBERS, [("other.csv", tarfile.SYMTYPE, target)])) == (300, 1)
