from aiokafka.partitioner import DefaultPartitioner
from hypothesis import given, settings
from hypothesis import strategies as st

from lahjat.streams.kafka.partitioning import partitions_of


@settings(derandomize=True, deadline=None)
@given(st.lists(st.text()), st.integers(1, 1000))
def test_keys_land_where_java_clients_put_them(keys, partitions):
    every = list(range(partitions))
    assert partitions_of(keys, partitions).tolist() == [
        DefaultPartitioner()(key.encode(), every, every) for key in keys
    ]
