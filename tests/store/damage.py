def flip_a_bit(path, where=0.5):
    """`where` goes from 0, the first byte, to 1."""
    content = bytearray(path.read_bytes())
    content[int(len(content) * where)] ^= 1
    path.write_bytes(content)
