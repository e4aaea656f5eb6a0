"""Arrays, and DLPack in both directions."""

import ctypes
import gc
import weakref

import numpy as np
import pytest

import warmstart as ws

VALUES = np.arange(24, dtype=np.float32).reshape(2, 3, 4)
INDICES = [
    np.s_[...],
    np.s_[1],
    np.s_[:, ::2, 1:],
    np.s_[::-1, None, -1, ::-2],
    np.s_[1, 2, 3],
    np.s_[:, 3:],
]


class Foreign:
    """Another library's tensor, as far as warmstart can tell."""

    def __init__(self, values):
        self.values = values

    def __dlpack_device__(self):
        return self.values.__dlpack_device__()

    def __dlpack__(self, **options):
        return self.values.__dlpack__(**options)


class Legacy(Foreign):
    def __dlpack__(self, stream=None):
        return self.values.__dlpack__(stream=stream)


@pytest.mark.parametrize("index", INDICES, ids=str)
def test_views_index_as_numpys_do(device, index):
    np.testing.assert_array_equal(
        ws.array(VALUES, device=device)[index], VALUES[index], strict=True
    )


@pytest.mark.parametrize("protocol", [lambda values: values, Foreign, Legacy])
@pytest.mark.parametrize("index", INDICES[:4], ids=str)
def test_tensors_pass_both_ways_with_no_copy(protocol, index):
    view = VALUES.copy()[index]
    borrowed = ws.asarray(protocol(view))
    for back in (borrowed.numpy(), np.from_dlpack(borrowed), np.from_dlpack(Legacy(borrowed))):
        np.testing.assert_array_equal(back, view, strict=True)
        assert back.ctypes.data == view.ctypes.data


@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f8", "c16"])
def test_types_survive_the_trip(dtype):
    assert np.from_dlpack(ws.asarray(Foreign(np.ones(2, dtype)))).dtype == dtype


def test_read_only_flag_passes_both_ways():
    borrowed = ws.asarray(Foreign(np.broadcast_to(np.float32(1), 3)))
    assert not np.from_dlpack(borrowed).flags.writeable
    assert not borrowed.numpy().flags.writeable
    with pytest.raises(ws.InvalidError, match="read-only"):
        borrowed.write(0)
    with pytest.raises(BufferError, match="read-only"):
        borrowed.__dlpack__()


def test_tensor_that_its_owner_copied_is_never_written():
    class Copying(Foreign):
        def __dlpack__(self, **options):
            return ws.asarray(self.values).__dlpack__(copy=True, **options)

    assert ws.asarray(Copying(np.zeros(2))).read_only


@pytest.mark.parametrize("protocol", [lambda values: values, Foreign, Legacy])
@pytest.mark.parametrize("holder", [ws.Array.numpy, np.from_dlpack, ws.Array.__dlpack__])
def test_owner_lives_exactly_as_long_as_its_last_view(protocol, holder):
    values = np.ones(3)
    held, values = holder(ws.asarray(protocol(values))[1:]), weakref.ref(values)
    gc.collect()
    assert values() is not None
    del held
    gc.collect()
    assert values() is None


def test_copy_is_made_when_asked_for(device):
    original = ws.array(VALUES, device=device)
    np.from_dlpack(original, device="cpu", copy=True)[...] = -1
    np.array(original)[...] = -1
    np.testing.assert_array_equal(original, VALUES)


def test_later_major_version_of_dlpack_is_refused():
    class Later(Foreign):
        def __dlpack__(self, **options):
            capsule = self.values.__dlpack__(**options)
            prototype = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
            get_pointer = prototype(("PyCapsule_GetPointer", ctypes.pythonapi))
            ctypes.c_uint32.from_address(get_pointer(capsule, b"dltensor_versioned")).value = 2
            return capsule

    with pytest.raises(BufferError, match="DLPack 1, but got one of DLPack 2"):
        ws.asarray(Later(np.zeros(1)))


def test_capsule_is_used_only_once():
    class Repeating(Foreign):
        capsule = np.zeros(1).__dlpack__()

        def __dlpack__(self, **options):
            return self.capsule

    ws.asarray(Repeating(VALUES))
    with pytest.raises(TypeError, match="unused DLPack capsule"):
        ws.asarray(Repeating(VALUES))


def test_tensor_on_an_unknown_device_is_refused():
    class Elsewhere(Foreign):
        def __dlpack_device__(self):
            return 10, 0

    with pytest.raises(ws.InvalidError, match="on the CPU or on CUDA"):
        ws.asarray(Elsewhere(VALUES))


def test_lending_waits_for_queued_work(device, hold):
    value = ws.zeros(1, "float32", device, pinned=True)
    hold(ws.Stream(device), value, seconds=0.1)
    assert np.from_dlpack(value)[0] == 1


def test_records_are_arrays_too(device):
    records = np.array([(1, 2.5), (3, 4.5)], "i2,f8")
    np.testing.assert_array_equal(
        ws.array(records, device=device).reshape((-1, 1))[1, 0], records[1]
    )
    with pytest.raises(TypeError, match="plain numbers"):
        ws.array([None], device=device)


def test_impossible_array_is_refused(device):
    with pytest.raises(MemoryError):
        ws.empty(2**50, "uint8", device)
    with pytest.raises(OverflowError):
        ws.empty((2**40, 2**40), "uint8", device)
    with pytest.raises(ws.InvalidError, match="negative"):
        ws.empty((-1, -1), device=device)
    with pytest.raises(TypeError, match="integers and slices"):
        ws.zeros(2, device=device)[[0, 1]]


def test_truth_numbers_and_equality_come_from_the_values(device):
    values = ws.array([0, 2], np.float32, device)
    assert (bool(values[:1]), int(values[1]), float(values[1])) == (False, 2, 2.0)
    assert ((values == 2).tolist(), (values != 2).tolist()) == ([False, True], [True, False])


@pytest.mark.parametrize("value", [1.5, None, [1, 2]])
def test_fill_refuses_what_is_not_a_number_of_the_type(value):
    with pytest.raises(TypeError, match="`value` to be a number of int32"):
        ws.Stream("cpu").fill(np.zeros(4, np.int32), value)
