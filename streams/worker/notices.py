"""User-deletion notices, which can overtake their users' tweets on other partitions."""

from lahjat.models import Kind, Tweets

from ..contract import Contract
from ..kafka.client import Kafka, Run
from ..kafka.topics import Topics
from ..parcels import Parcel, first_serial, source_name


async def bar_overtaken(
    kafka: Kafka, topics: Topics, contract: Contract, runs: dict[int, Run], tweets: Tweets
) -> None:
    """Keep what the deleted users sent to other partitions before their notices from being counted."""
    origins = [(at, record) for at, run in runs.items() for record in run.records]
    notices: dict[int, dict[str, int]] = {}  # By partition and user, the notice's time.
    for user, kind, position in zip(tweets.users, tweets.kinds, tweets.positions, strict=True):
        if kind == Kind.ERASE:
            partition, record = origins[position]
            notices.setdefault(partition, {})[user] = max(record.timestamp or 0, 0)
    for partition, times in notices.items():
        ends = await kafka.offsets_after(topics.tweets, max(times.values()))
        backlog = {
            source_name(topics.tweets, at): first_serial(end)
            for at, end in enumerate(ends)
            if at != partition
        }
        await Parcel.bar(list(times), backlog, contract).send(kafka, topics.votes, contract)
