"""A system-call filter that keeps a submission to one process.

Limits on memory and CPU time apply to each process, so a second one would escape them, as would
memory held in a shared segment. Threads are allowed.
"""

import errno
import platform
import struct

from ..errors import InputError

#: For each processor: its audit code, the number of clone, and those of fork, vfork, shmget,
#: msgget, memfd_create, unshare and io_uring_setup, where it has them.
_SYSTEMS = {
    "x86_64": (0xC000003E, 56, [57, 58, 29, 68, 319, 272, 425]),
    "aarch64": (0xC00000B7, 220, [194, 186, 279, 97, 425]),
}
_CLONE3, _CLONE_THREAD, _X32 = 435, 0x10000, 0x40000000
# Classic BPF: an instruction is (operation, skip if true, skip if false, constant).
_LOAD, _IF_EQUAL, _IF_ANY_BIT, _RETURN = 0x20, 0x15, 0x45, 0x06
_ALLOW, _REFUSE = (_RETURN, 0, 0, 0x7FFF0000), (_RETURN, 0, 0, 0x50000 | errno.EPERM)
_UNKNOWN = (_RETURN, 0, 0, 0x50000 | errno.ENOSYS)


def program() -> bytes:
    """The filter, as ``bwrap --seccomp`` reads it."""
    if platform.machine() not in _SYSTEMS:
        raise InputError(f"the sandbox does not support {platform.machine()} processors")
    audit, clone, refused = _SYSTEMS[platform.machine()]
    code = [(_LOAD, 0, 0, 4), (_IF_EQUAL, 1, 0, audit), _REFUSE]
    code += [(_LOAD, 0, 0, 0), (_IF_ANY_BIT, 0, 1, _X32), _REFUSE]
    for number in refused:
        code += [(_IF_EQUAL, 0, 1, number), _REFUSE]
    # A filter cannot read clone3's flags. Told that there is no such call, libc uses clone.
    code += [(_IF_EQUAL, 0, 1, _CLONE3), _UNKNOWN]
    code += [
        (_IF_EQUAL, 0, 3, clone),
        (_LOAD, 0, 0, 16),
        (_IF_ANY_BIT, 1, 0, _CLONE_THREAD),
        _REFUSE,
    ]
    return b"".join(struct.pack("HBBI", *instruction) for instruction in [*code, _ALLOW])
