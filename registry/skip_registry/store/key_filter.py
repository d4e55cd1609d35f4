"""Tells that the index lacks a key without reading any of it. Most tests are unlisted, and ask only for such keys."""

from collections.abc import Collection

#: About one in this many of the keys that are lacking gets through.
_BITS_PER_KEY = 16


class KeyFilter:
    """One bit is set for the hash of each key."""

    def __init__(self, bits: bytes) -> None:
        self._bits = bits

    def may_hold(self, key_hash: int) -> bool:
        byte, bit = divmod(key_hash % (len(self._bits) * 8), 8)
        return bool(self._bits[byte] >> bit & 1)


def filter_bits(key_hashes: Collection[int]) -> bytes:
    bits = bytearray(len(key_hashes) * _BITS_PER_KEY // 8 + 1)
    for key_hash in key_hashes:
        byte, bit = divmod(key_hash % (len(bits) * 8), 8)
        bits[byte] |= 1 << bit
    return bytes(bits)
