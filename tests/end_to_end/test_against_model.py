"""Any series of imports, edits, compactions and restarts leaves what a plain model says."""

from collections import Counter
from contextlib import closing
from copy import deepcopy
from dataclasses import replace

from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from deepcuts import ArtistKey, Listen, RecommendRequest, Track
from deepcuts.errors import NotFound
from deepcuts.recommender.v1.recommender_pb2 import ALGORITHM_TAG_COSINE
from deepcuts_core.outcomes.ids import new_recommendation_id
from deepcuts_recommender.pipeline.view import prepare
from deepcuts_tag_graph.upkeep.collection import collect
from tests.harness.in_process import answer, catalogue_from
from tests.harness.node import Node, ids, scores, without_id
from tests.harness.tables import (
    arrival_times,
    compact_directly,
    exported,
    histories_of,
    import_directly,
    upload,
    with_histories,
)
from tests.harness.waiting import eventually
from tests.reference.catalogue import BLANK_TRACK, Model

IDS = ("a", "b", "007", "plumless", "buckeroo")
USERS = ("ann", "bob", "cy")
ROW_COUNTS = ("added", "changed", "unchanged", "merged", "skipped", "rejected")


def one_of(*values):
    return st.sampled_from(values)


def rows_of(*columns):
    return st.lists(st.tuples(*columns), min_size=1, max_size=6)


track_ids, users, playlist_ids = one_of(*IDS), one_of(*USERS), one_of("morning", "night")
texts = one_of("", "Blue", "Red moon")
metadata = {
    "title": texts,
    "artist": one_of("", "Nina", "NINA", "Moon", "Moon feat. Nina"),
    "artist_id": one_of("", "n1"),
    "album": texts,
    "year": one_of(0, 1959, 2001),
    "language": one_of("", "pt-BR"),
}
label = (one_of("jazz", " JAZZ", "blue", "plumless", "buckeroo", " "), one_of(0, 1, 50, 100))
attribute = (one_of("territory", "mood"), one_of("SE", "NO"))
flags = one_of(None, False, True)
plays, seldom, times = (
    one_of(None, None, 1, 0, 2, 7),
    one_of(None, None, False, True),
    one_of(None, 1000, 2000, 3000),
)
ORIGINS = [new_recommendation_id(variant, ALGORITHM_TAG_COSINE).partition(".")[0] for variant in "AB"]
recommendation_ids = one_of(None, "foreign", f"{ORIGINS[0]}.1", f"{ORIGINS[0]}.3", f"{ORIGINS[1]}.2")
reactions = (plays, seldom, flags, times, st.none(), seldom, *[st.none()] * 4, recommendation_ids)
listens = rows_of(users, track_ids, *reactions)
# These meet on the same few pairs, as counts, events and their repeats.
crowded = rows_of(one_of("ann"), one_of("a", "b"), *reactions)
vectors = one_of([1.0, 0.0], [0.5, -2.0], [0.0, 3.0, 1.0], [-1.0, 0.25, 8.0])


def at_length(vector, length):
    """A wrong length is refused, which other tests cover. An edit still meets one after an import."""
    return [*vector, 1.0][:length] if vector else vector


def with_counts(rows):
    """A play with neither a count nor a time may be refused, which other tests cover."""
    return [row if row[2] is not None or row[5] or row[7] else (*row[:2], 1, *row[3:]) for row in rows]


TABLES = {
    "tracks": rows_of(track_ids, *(values | st.none() for values in metadata.values())),
    "tags": rows_of(track_ids, *label),
    # The second choice brings the same file again and again.
    "listens": (listens | crowded).map(with_counts)
    | st.just([("ann", "a", 2, None, None, None), ("bob", "b", 1, None, None, None)]),
    "playlists": rows_of(playlist_ids, track_ids, one_of(0, 1, 5)),
    "genres": rows_of(track_ids, *label),
    "attributes": rows_of(track_ids, *attribute),
    "regions": rows_of(track_ids, one_of("SE", "JP"), one_of(0.0, 3.5)),
    "lyrics": rows_of(track_ids, one_of("blue moon", "la la")),
    "embeddings": rows_of(track_ids, vectors),
}
tables = st.fixed_dictionaries({}, optional=TABLES).filter(bool)
options = one_of(
    {},
    {},
    {"add_plays": True},
    {"replace": True},
    {"replace": True, "add_plays": True},
    {"replace_all": True},
    {"replace_all": True, "dry_run": True},
)
details = {
    "tags": st.lists(st.tuples(*label), max_size=4),
    "genres": st.lists(st.tuples(*label), max_size=2),
    "attributes": st.lists(st.tuples(*attribute), max_size=2),
    "lyrics": one_of("", "red wine"),
    "embedding": st.just([]) | vectors,
}
tracks = st.lists(st.fixed_dictionaries({"track_id": track_ids} | metadata | details), min_size=1, max_size=3)
masks = one_of((), ("*",)) | st.lists(one_of("track_id", *metadata, *details), min_size=1, max_size=3)
values_by_name = st.dictionaries(attribute[0], st.lists(attribute[1], min_size=1, max_size=2), min_size=1)
attribute_changes = st.fixed_dictionaries(
    {},
    optional={
        "attributes": values_by_name | st.just({"territory": []}),
        "add": values_by_name,
        "remove": values_by_name,
        "unpin": st.just(["mood"]),
    },
).filter(bool)
edits = st.one_of(
    st.tuples(st.just("set_attributes"), st.lists(track_ids, min_size=1, max_size=3), attribute_changes),
    st.tuples(st.just("upsert_tracks"), tracks, masks),
    st.tuples(st.just("delete_tracks"), st.lists(track_ids, min_size=1, max_size=2)),
    st.tuples(st.just("add_listens"), listens | crowded),
    st.tuples(st.just("upsert_playlists"), st.dictionaries(playlist_ids, st.lists(track_ids), min_size=1)),
    st.tuples(st.just("erase_listener"), users),
)
some_edits = st.lists(edits, min_size=1, max_size=4)

CONDITIONS = {
    "languages": ["pt"],
    "attributes": [{"name": "territory", "value": "SE"}],
    "tags": ["blue"],
    "artists": [{"name": "nina"}],
    "albums": [{"title": "red moon"}],
}
FILTERS = [
    *({prefix + field: value} for field, value in CONDITIONS.items() for prefix in ("", "exclude_")),
    {"min_year": 2000},
    {"max_per_artist": 1},
    {"max_per_album": 1},
]


def cosine_requests(track_ids):
    """Shelves under each filter, and rankings with their filler from each kind of seed."""
    yield from ({"filter": {"one_version": False, "max_per_artist": 0} | one} for one in FILTERS)
    yield {"filter": {}, "discovery": 1}
    yield {"seeds": [{"track_id": track_ids[-1]}], "filter": {"exclude_seed_artists": True}, "discovery": 0.9}
    for seed in (
        {"track_id": track_ids[0]},
        {"tag": "jazz"},
        {"user_id": "ann"},
        {"artist": {"name": "moon"}},
    ):
        yield {"seeds": [seed], "filter": {"one_version": False}, "explain": True}


def track_message(track):
    return Track(
        **track
        | {
            "tags": [{"tag": tag, "weight": weight} for tag, weight in track["tags"]],
            "genres": [{"genre": genre, "distance": distance} for genre, distance in track["genres"]],
            "attributes": [{"name": name, "value": value} for name, value in track["attributes"]],
        }
    )


def listen_message(user, track, plays, skipped, saved, seconds, _=None, disliked=None, *rest):
    time = seconds and {"seconds": seconds}
    return Listen(
        user_id=user,
        track_id=track,
        plays=plays,
        skipped=skipped,
        saved=saved,
        played_at=time,
        disliked=disliked,
        recommendation_id=rest[-1] if rest else None,
    )


def found(ask):
    try:
        return ask()
    except NotFound:
        return None


class Life(RuleBasedStateMachine):
    """Edits and reads go through gRPC. Builds run the jobs' functions here, so there can be many."""

    def __init__(self, location):
        super().__init__()
        self.location, self.model, self.revision = location, Model(), 0
        self.node = self.start()

    def start(self):
        return Node(self.location)

    def run_import(self, tables, meanwhile, **options):
        return import_directly(self.location, tables, meanwhile, **options)

    def run_compaction(self, meanwhile):
        compact_directly(self.location, meanwhile)

    def teardown(self):
        self.node.close()

    def send(self, kind, subject, *mask):
        """Returns the edit as it was acknowledged, which is without the tracks that were unknown."""
        client, known = self.node.client, self.model.tracks
        if kind == "upsert_tracks":
            length = self.model.embedding_length or max(len(track["embedding"]) for track in subject)
            subject = [track | {"embedding": at_length(track["embedding"], length)} for track in subject]
            revision = client.upsert_tracks(map(track_message, subject), fields=mask[0])
        elif kind == "set_attributes":
            revision = client.set_attributes(subject, **mask[0]).revision
            subject = [track_id for track_id in subject if track_id in known]
        elif kind == "add_listens":
            revision = client.add_listens([listen_message(*listen) for listen in subject]).revision
            subject = [listen for listen in subject if listen[1] in known]
        elif kind == "upsert_playlists":
            revision = client.upsert_playlists(subject).revision
            subject = {key: [track for track in listed if track in known] for key, listed in subject.items()}
        else:
            revision = getattr(client, kind)(subject)
        assert revision == self.revision + 1
        self.revision = revision
        return kind, subject, *mask

    def record(self, kind, *arguments):
        getattr(self.model, kind)(*arguments)

    @initialize(rest=st.fixed_dictionaries(TABLES))
    def fill(self, rest):
        everything = [(track_id, "Blue", "Nina", "", "Red moon", 1959, "") for track_id in IDS]
        self.import_(rest | {"tracks": everything}, {}, [])

    @rule(changes=some_edits)
    def edit(self, changes):
        self.last_edits = []
        for change in changes:
            self.last_edits.append(self.send(*change))
            self.record(*self.last_edits[-1])

    @rule(tables=tables, options=options, changes=st.just([]) | some_edits)
    def import_(self, tables, options, changes):
        at_start = deepcopy(self.model)
        if embeddings := tables.get("embeddings"):
            is_free = options.get("replace") or options.get("replace_all") or not self.model.embeddings
            length = len(embeddings[0][1]) if is_free else self.model.embedding_length
            tables = tables | {"embeddings": [(key, at_length(one, length)) for key, one in embeddings]}
        summary = self.run_import(tables, lambda: self.edit(changes), force=True, **options)
        accounted = {t.table: sum(getattr(t, count) for count in ROW_COUNTS) for t in summary.tables}
        assert Counter(accounted) == Counter({name: len(rows) for name, rows in tables.items()})

        # The import is ordered where it began, and later edits replay over it.
        self.model, self.revision = at_start, self.revision + summary.applied
        self.model.import_tables(tables, **options)
        for change in self.last_edits:
            self.record(*change)

    @precondition(lambda self: self.last_edits)
    @rule(changes=st.just([]) | some_edits)
    def compact(self, changes):
        self.run_compaction(lambda: self.edit(changes))

    @rule(tables=tables, abandon_a_build=st.booleans())
    def collect_and_restart(self, tables, abandon_a_build):
        self.node.close()
        if abandon_a_build:
            tables = tables | {"embeddings": [("a", [1.0] * 4)]}
            import_directly(self.location, tables, publish=False, replace_all=True, force=True)
        with closing(self.location.open()) as store:
            collect(store, grace_seconds=0)
        self.node = self.start()

    @invariant()
    def agrees_with_the_model(self):
        client, model = self.node.client, self.model
        statistics = client.statistics(min_revision=self.revision)
        assert {name: getattr(statistics, name) for name in model.statistics()} == model.statistics()
        replica = client.replica(min_revision=self.revision)
        assert (statistics.revision, replica.revision) == (self.revision, self.revision)
        assert exported(client) == model.tables()
        assert histories_of(self.location, *USERS) == list(map(model.history, USERS))
        for word in ("blue", "moon", "red", "nina", "jazz"):
            assert sorted(ids(client.search(word))) == sorted(model.matching(word))
        self.check_tracks(client, model)
        self.check_artists(client, model)
        self.check_graph(client, model.graph())
        if model.tracks:
            self.check_rankings(client, model)

    def check_rankings(self, client, model):
        """They are exactly those of a catalogue that got the same rows in one import."""
        catalogue = catalogue_from(model, arrival_times=arrival_times(self.location))
        newest = with_histories(self.location).histories.newest
        # Until a compaction, ages still count from the newest listen even if it has been erased.
        assert newest >= catalogue.histories.newest
        histories = replace(catalogue.histories, newest=newest)
        fresh = prepare(replace(catalogue, revision=self.revision, histories=histories), None)
        requests = [
            RecommendRequest(algorithm=ALGORITHM_TAG_COSINE, **fields)
            for fields in cosine_requests(sorted(model.tracks))
        ]
        for request, served in zip(requests, client.batch_recommend(requests), strict=True):
            expected = found(lambda request=request: without_id(answer(fresh, request)))
            assert (None if isinstance(served, NotFound) else without_id(served)) == expected, request

    def check_tracks(self, client, model):
        for key in IDS:
            expected = None
            if key in model.tracks:
                details = {
                    "tags": sorted(model.tags.get(key, {}).items(), key=lambda tag: (-tag[1], tag[0])),
                    "genres": sorted(model.genres.get(key, {}).items()),
                    "attributes": sorted(model.attributes.get(key, ())),
                    "lyrics": model.lyrics.get(key, ""),
                    "embedding": model.embeddings.get(key, ()),
                }
                expected = track_message({"track_id": key} | model.tracks[key] | details)
            assert found(lambda key=key: client.get_track(key)) == expected

    def check_artists(self, client, model):
        for artist, column, value in (
            ("nina", "artist", "nina"),
            (ArtistKey(artist_id="n1"), "artist_id", "n1"),
        ):
            own = {key: track for key, track in model.tracks.items() if track[column].lower() == value}
            listed = found(lambda artist=artist: list(client.artist_tracks(artist))) or []
            assert {t.track_id: {name: getattr(t, name) for name in BLANK_TRACK} for t in listed} == own
            albums = found(lambda artist=artist: list(client.artist_albums(artist))) or []
            sizes = Counter(track["album"] for track in own.values() if track["album"])
            assert {album.title: album.track_count for album in albums} == sizes

    def check_graph(self, client, graph):
        assert {tag.tag: (tag.document_count, tag.idf) for tag in client.tags()} == {
            tag: (len(tracks), graph.idf(tag)) for tag, tracks in graph.tf.items()
        }
        for tag in graph.tf:
            assert ids(client.tag_tracks(tag)) == graph.tracks_of(tag)
        known = sorted(graph.weights)
        for seeds in filter(None, (known[:1], known[-2:])):
            for algorithm, alpha, beta in (("tf", 1, 0.5), ("tf-idf", 0.5, 0.8)):
                response = client.recommend(seeds, algorithm=algorithm, alpha=alpha, beta=beta)
                assert scores(response) == graph.recommend(seeds, algorithm.replace("-", "_"), alpha, beta)


class LifeWithChildProcesses(Life):
    """Imports go through gRPC too, and the server compacts by itself whenever there is an edit."""

    def start(self):
        return Node(self.location, compact_seconds=0)

    def run_import(self, tables, meanwhile, **options):
        return upload(self.node.client, tables, meanwhile, **options)

    def run_compaction(self, meanwhile):
        meanwhile()
        eventually(lambda: self.node.client.statistics().store.pending_edits, 0)


def test_any_life_of_a_catalogue_agrees_with_the_model(new_location):
    # Shrinking a failure would take longer than a test may, and the timeout would hide it.
    unshrunk = settings(max_examples=12, stateful_step_count=12, phases=[Phase.generate])
    run_state_machine_as_test(lambda: Life(new_location()), settings=unshrunk)


def test_a_life_with_real_child_processes_agrees_with_the_model(location):
    life = LifeWithChildProcesses(location)
    play = ("ann", "a", 2, None, True, 1000)
    tags = [("a", "jazz", 50), ("b", "JAZZ", 0), ("plumless", "jazz", 1), ("buckeroo", "blue", 1)]
    retagged = {
        "track_id": "007",
        **BLANK_TRACK,
        **dict.fromkeys(details, ()),
        "lyrics": "",
        "tags": [("jazz", 1)],
    }
    steps = [
        lambda: life.fill({"tags": tags, "listens": [play, ("bob", "b", 1, None, None, None)]}),
        lambda: life.import_(
            {"listens": [play], "playlists": [("night", "b", 0), ("night", "a", 1)]},
            {"add_plays": True},
            [("delete_tracks", ["b"]), ("add_listens", [play])],
        ),
        lambda: life.compact([("upsert_tracks", [retagged], ["tags"]), ("erase_listener", "ann")]),
        lambda: life.collect_and_restart({"tags": tags}, abandon_a_build=True),
        lambda: life.import_(
            {"tags": tags, "listens": [play]}, {"replace": True}, [("upsert_playlists", {"night": ["007"]})]
        ),
    ]
    try:
        for step in steps:
            step()
            life.agrees_with_the_model()
    finally:
        life.teardown()
