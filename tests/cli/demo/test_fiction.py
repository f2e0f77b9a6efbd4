from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import pyarrow.parquet as pq
import pytest
from scipy.sparse import csr_array

from deepcuts.errors import InvalidArgument
from deepcuts_cli.demo.fiction import listening, write_catalogue
from deepcuts_core.catalogue.schema import TABLES
from deepcuts_core.music.text import tag_identity

TRACKS = 20_000
NAMES = ["tracks", "tags", "listens", "playlists", "genres", "attributes", "regions", "lyrics"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fiction")
    write_catalogue(folder, TRACKS)
    return folder


@pytest.fixture(scope="module")
def sql(folder):
    with duckdb.connect() as database:
        for name in NAMES:
            database.read_parquet(str(folder / f"{name}.parquet")).create(name)
        database.execute("create view families as select track_id, genre from genres where distance = 1")
        database.execute("""
            create table edges as select track_id, tag,
                count(*) over (partition by tag) tracks, count(*) over (partition by track_id) tags,
                row_number() over (partition by track_id order by weight desc, hash(track_id, tag)) tag_rank,
                row_number() over (partition by tag order by weight desc, hash(track_id, tag)) track_rank
            from tags""")
        yield database.sql


def read(folder: Path, name: str):
    return pq.read_table(folder / f"{name}.parquet")


@pytest.mark.parametrize("name", NAMES)
def test_a_table_is_canonical_and_says_it_is_fictional(folder, sql, name):
    table, schema = TABLES[name], read(folder, name).schema
    assert all(field.type == table.column(field.name).type for field in schema)
    assert {column.name for column in table.columns if column.required} <= set(schema.names)
    assert b"invented" in schema.metadata[b"deepcuts.fictional"]
    assert sql(f"select 1 from {name} group by {', '.join(table.key)} having count(*) > 1").fetchall() == []
    assert sql(f"from {name} where track_id not in (select track_id from tracks)").fetchall() == []


def test_the_timed_log_has_runs_that_stay_with_an_artist_and_a_few_skips(tmp_path):
    assert write_catalogue(tmp_path, 1, tables=["play_events"])["play_events"]
    write_catalogue(tmp_path, 2000, tables=["tracks", "play_events"])
    [(soon, same_artist, skipped, repeats)] = duckdb.sql(f"""
        with steps as (
            select skipped, artist = lag(artist) over own as same,
                epoch(played_at) - epoch(lag(played_at) over own) gap
            from '{tmp_path}/play_events.parquet' join '{tmp_path}/tracks.parquet' using (track_id)
            window own as (partition by user_id order by played_at))
        select avg((gap < 1800)::int), avg(same::int) filter (gap < 1800),
            avg(skipped::int), count_if(gap = 0)
        from steps""").fetchall()
    assert (0.7 < soon < 0.95, same_artist > 0.6, 0.03 < skipped < 0.1, repeats) == (True, True, True, 0)


@pytest.mark.parametrize("tracks", [1, 2, 7, 60])
def test_even_a_tiny_catalogue_has_every_table_and_true_counts(tmp_path, tracks):
    counts = write_catalogue(tmp_path, tracks)
    assert counts == {name: len(read(tmp_path, name)) for name in NAMES}
    assert counts["tracks"] == tracks


@pytest.mark.parametrize("name", NAMES)
def test_a_table_depends_on_the_seed_and_not_on_the_other_tables(tmp_path, name):
    write_catalogue(tmp_path / "all", 300, seed=1)
    write_catalogue(tmp_path / "one", 300, seed=1, tables=[name])
    write_catalogue(tmp_path / "other", 300, seed=2, tables=[name])
    assert [path.stem for path in (tmp_path / "one").iterdir()] == [name]
    assert read(tmp_path / "one", name) == read(tmp_path / "all", name) != read(tmp_path / "other", name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"tracks": 0}, "tracks must be 1 or more"),
        ({"tracks": 9, "seed": -1}, "seed must be 0 or more"),
        ({"tracks": 9, "tables": ["tags", "songs"]}, 'no fictional table "songs"'),
    ],
)
def test_a_bad_argument_is_named_and_nothing_is_written(tmp_path, arguments, message):
    with pytest.raises(InvalidArgument, match=message):
        write_catalogue(tmp_path, **arguments)
    assert list(tmp_path.iterdir()) == []


def test_tracks_have_albums_versions_guests_and_some_language_labels(sql):
    albums, labelled, languages, live, guests = sql("""
        select count(distinct (artist_id, album)), count(language), list_sort(list(distinct language)),
            count_if(title like '%Live%'), count_if(artist like '% feat. %') from tracks""").fetchall()[0]
    assert albums / TRACKS == pytest.approx(0.22, abs=0.005)
    assert labelled / TRACKS == pytest.approx(0.7, abs=0.02)
    assert languages == ["de", "en", "es", "ja", "pt", "sv", None]
    assert 100 < live < 300
    assert 300 < guests < 700


def test_titles_are_written_in_their_language(sql):
    query = r"select distinct language from tracks where language notnull and regexp_matches(title, '{}')"
    assert sql(query.format(r"\p{Hiragana}")).fetchall() == [("ja",)]
    assert sql(query.format("ção")).fetchall() == [("pt",)]


def test_tag_counts_per_track_match_the_million_song_dataset(sql):
    counts = sql("select count(*) n from tags group by track_id").fetchnumpy()["n"]
    assert (len(counts), np.median(counts), counts.max()) == (TRACKS / 2, 6, 100)
    assert counts.sum() / TRACKS == pytest.approx(8.6, rel=0.02)
    assert np.mean(counts >= 60) == pytest.approx(0.08, abs=0.01)


def test_rock_is_on_a_tenth_of_tracks_and_half_of_tags_are_used_once(folder):
    uses = Counter(read(folder, "tags")["tag"].to_pylist())
    assert uses.most_common(1) == [("rock", 2020)]
    assert np.mean([count == 1 for count in uses.values()]) == pytest.approx(0.5, abs=0.01)
    assert all(tag == tag_identity(tag) for tag in uses)


def test_weights_are_whole_percentages_of_the_top_tag_and_mostly_tie(sql):
    assert sql("select distinct max(weight) from tags group by track_id").fetchall() == [(100,)]
    fractions, zeros, untied = sql("""
        select count_if(weight % 1 != 0), avg((weight = 0)::int),
            count(distinct (track_id, weight)) / count(*)
        from tags""").fetchall()[0]
    assert (fractions, zeros, untied) == pytest.approx((0, 0.11, 0.21), abs=0.02)


def test_a_heavily_tagged_seed_costs_a_traversal_at_least_what_a_real_one_does(sql):
    (visits,) = sql("""
        select sum(ceil(tracks / 2)) / count(distinct track_id) from edges
        where tags >= 60 and tag_rank <= ceil(tags / 2)""").fetchall()[0]
    assert 0.18 < visits / TRACKS < 0.25


def test_a_traversal_returns_tracks_of_the_seeds_genre(sql):
    (alike,) = sql("""
        with seeds as (select distinct track_id seed from edges where tags >= 10 order by all limit 100),
        visits as (
            select seed, hop.track_id, count(*) n
            from seeds join edges taken on taken.track_id = seed join edges hop using (tag)
            where taken.tag_rank <= ceil(taken.tags / 2) and hop.track_rank <= ceil(hop.tracks / 2)
                and hop.track_id != seed
            group by all),
        best as (from visits qualify row_number() over (partition by seed order by n desc, track_id) <= 10)
        select avg((found.genre = given.genre)::int)
        from best join families found using (track_id) join families given on given.track_id = seed
        """).fetchall()[0]
    assert alike > 0.8


def test_listened_tracks_have_more_tags_but_ids_reveal_neither(sql):
    together, by_tags, by_listens = sql("""
        select corr(ln(tags), ln(listens)), corr(tags, track_id[5:]::int), corr(listens, track_id[5:]::int)
        from (select track_id, count(*) tags from tags group by all)
        join (select track_id, count(*) listens from listens group by all) using (track_id)""").fetchall()[0]
    assert together > 0.5
    assert (by_tags, by_listens) == pytest.approx((0, 0), abs=0.04)


def test_listens_match_the_taste_profile(sql):
    listeners, id_lengths, listens, plays = sql("""
        select count(distinct user_id), list(distinct length(user_id)), count(*), avg(plays)
        from listens""").fetchall()[0]
    assert (listeners, id_lengths) == (TRACKS, [40])
    assert (listens / listeners, plays) == pytest.approx((48, 2.9), rel=0.05)


@pytest.mark.parametrize(("name", "owners"), [("listens", 300), ("playlists", 60)])
def test_writing_in_pieces_keeps_each_owners_rows_together(tmp_path, monkeypatch, name, owners):
    monkeypatch.setattr(listening, "PEOPLE_PER_PIECE", 25)
    write_catalogue(tmp_path, 300, tables=[name])
    ids = read(tmp_path, name).column(0).to_numpy()
    assert len(set(ids)) == 1 + np.sum(ids[1:] != ids[:-1]) == owners


@pytest.mark.parametrize(
    "groups",
    [
        "select tag as id, track_id from tags where weight >= 50",
        "select user_id as id, track_id from listens",
        "select playlist_id as id, track_id from playlists",
    ],
)
def test_tracks_that_go_together_share_a_genre_far_more_than_by_chance(sql, groups):
    # By chance, about one pair in ten would.
    (alike,) = sql(f"""
        with parts as (
            select id, count(*) n from ({groups}) join families using (track_id) group by id, genre)
        select avg(pairs / (n * (n - 1))) from (
            select sum(n * (n - 1)) pairs, sum(n) n from parts group by id having sum(n) > 1)
        """).fetchall()[0]
    assert alike > 0.3


def test_listening_and_regions_follow_language(sql):
    beside_swedish, overall = sql("""
        select sum(swedish * (swedish - 1) / heard) / sum(swedish), sum(swedish) / sum(heard) from (
            select count_if(language = 'sv') swedish, count(language) heard
            from listens join tracks using (track_id) group by user_id)""").fetchall()[0]
    assert beside_swedish > 5 * overall
    assert sql("""
        select language from regions join tracks using (track_id) where country = 'JP' and language notnull
        group by all order by sum(popularity) desc limit 1""").fetchall() == [("ja",)]


def test_collaborative_filtering_beats_most_popular(folder):
    listens = read(folder, "listens")
    pairs = [listens[name].combine_chunks().dictionary_encode().indices for name in ("user_id", "track_id")]
    heard = csr_array((np.ones(len(listens)), tuple(each.to_numpy() for each in pairs)))
    held_out, known = heard[:200].toarray(), heard[200:]
    seeds = held_out * (np.random.default_rng(0).random(held_out.shape) < 0.5)
    popularity = known.sum(axis=0)
    neighbours = (known @ (seeds / np.sqrt(popularity + 1)).T) ** 2 / known.sum(axis=1)[:, None]

    def hits(scores):
        best = np.argpartition(np.where(seeds, 0, -scores), 30)[:, :30]
        return np.take_along_axis(held_out, best, axis=1).sum()

    assert hits((known.T @ neighbours).T) > 2 * hits(popularity)


def test_embeddings_come_on_request_and_follow_the_scenes(tmp_path, folder):
    assert not (folder / "embeddings.parquet").exists()
    write_catalogue(tmp_path, 1000, tables=["tracks", "genres", "embeddings"])
    tracks, embeddings = read(tmp_path, "tracks"), read(tmp_path, "embeddings")
    assert embeddings["track_id"] == tracks["track_id"]
    family = {
        row["track_id"]: row["genre"] for row in read(tmp_path, "genres").to_pylist() if row["distance"]
    }
    families = np.array([family.get(key, "") for key in tracks["track_id"].to_pylist()])
    vectors, artists = np.stack(embeddings["vector"].to_numpy()), tracks["artist"].to_numpy()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = np.where(artists[:, None] == artists, -1, vectors @ vectors.T).argmax(axis=1)
    are_known = (families != "") & (families[nearest] != "")
    # By chance, about one pair in ten would share a family.
    assert (families == families[nearest])[are_known].mean() > 0.7
